"""What each middleware added to a turn's first prompt: sizes and times, never text."""

from time import perf_counter
from typing import NamedTuple, Self

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.runtime.context import TurnContext
from gateway.storage.db.documents import PromptAddition
from gateway.storage.db.tables import TurnRow
from gateway.storage.db.transaction import Tx

HISTORY = "history"


class _Size(NamedTuple):
    characters: int = 0
    messages: int = 0
    tools: int = 0
    untrusted_notes: int = 0

    @classmethod
    def of(cls, prompt: Prompt) -> Self:
        characters = len(prompt.system) + sum(len(note.text) for note in prompt.notes if note.shown != "as before")
        untrusted = sum(note.untrusted for note in prompt.notes)
        return cls(characters, sum(map(len, prompt.history)), len(prompt.tools), untrusted)


class PromptStats:
    """A measure of what each middleware adds to a prompt.

    It looks at the prompt between the middleware' sources, and its record rides on the turn's next commit.
    """

    def __init__(self, ctx: TurnContext) -> None:
        self._store, self._saved = ctx.runtime.store, False
        self._marks: list[tuple[str, _Size, float]] = []

    def mark(self, agent: Agent, name: str) -> Agent:
        """All that was added since the last mark goes by this name."""

        async def source(turn: Turn, prompt: Prompt) -> Prompt:
            if not self._saved:
                self._marks.append((name, _Size.of(prompt), perf_counter()))
            return prompt

        return agent.with_source(source)

    def close(self, agent: Agent) -> Agent:
        async def source(turn: Turn, prompt: Prompt) -> Prompt:
            if not self._saved:
                self._saved = True
                self._store.write_later(self._save, turn.id)
            return prompt

        return agent.with_source(source)

    def _save(self, tx: Tx, turn: str) -> None:
        """A turn that resumes keeps the record of its first prompt."""
        additions, before, began = [], _Size(), self._marks[0][2]
        for name, size, moment in self._marks:
            characters, messages, tools, untrusted = (now - then for now, then in zip(size, before, strict=True))
            additions.append(PromptAddition(name, characters, messages, tools, untrusted > 0, round(moment - began, 5)))
            before, began = size, moment
        tx.update(TurnRow, {"id": turn, "context": None}, context=tuple(additions))
