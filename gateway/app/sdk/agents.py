"""An agent and its sessions."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from pydantic_core import to_jsonable_python

from gateway.agent.loop.turn import Message, Turn
from gateway.app.sdk.backends import InMemoryBackend
from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.options import transcripts, users
from gateway.app.sdk.options.contract import Surface
from gateway.app.sdk.options.outputs import Shape
from gateway.app.sdk.options.project import SEED, describe
from gateway.app.sdk.options.setup import Setup, TurnRequest
from gateway.app.sdk.results import Answer
from gateway.app.sdk.streams import Listener, TextStream
from gateway.config.seed_file import Binding
from gateway.core.errors import ConfigError
from gateway.core.places import place_of
from gateway.core.tool.definition import File
from gateway.features.cognition import learning
from gateway.llm.client.usage import Usage
from gateway.pipeline.inbound import commands
from gateway.pipeline.inbound.routing import Route
from gateway.pipeline.turns import submissions
from gateway.storage.db.transaction import new_id


@dataclass(frozen=True)
class Totals(Usage):
    """The usage of a number of `calls`, those that failed included."""

    calls: int = 0

    def after(self, usage: Usage) -> "Totals":
        total = self + usage
        return Totals(total.prompt_tokens, total.completion_tokens, total.cost_usd, total.cached_tokens, self.calls + 1)


@dataclass(frozen=True)
class Learning:
    """An agent's `learning` attribute."""

    setup: Setup

    def manifest(self) -> learning.Manifest:
        """The mode in force, and which ways of learning are live."""
        return learning.manifest(self.setup.project.seeds[SEED], self.setup.project.variables)


class Agent:
    """An agent in a program.

    Made by `agent()` or `gmi()`. All that it knows is in this process's memory.

    If it uses the embedded model, an index or a sandbox, it keeps that until `close()` or the end of `async with`.
    """

    def __init__(self, surface: Surface, options: Mapping[str, Any]) -> None:
        self.options = dict(options)
        project, self._keys = describe(surface, self.options)
        self.setup, self.seed = Setup.of(surface, project, options), project.seeds[SEED]
        self.learning = Learning(self.setup)
        self._sessions: dict[str, Session] = {}
        self._totals: dict[object, Totals] = {}

    async def generate(self, prompt: str | File, *, output: Any = None) -> Answer:
        """Answer one message, with no history and for no user."""
        return await self.perform(prompt, output=output)

    def stream(self, prompt: str | File, *, output: Any = None) -> TextStream:
        """As `generate`, with the text as it arrives."""
        return TextStream(lambda listener: self.perform(prompt, output=output, listener=listener))

    def session(self, id: str | None = None, *, user_id: str | None = None) -> "Session":
        """A conversation with a history of its own. Sessions of one `user_id` share recall.

        An `id` that is known gives the same session. With another `user_id` it is another session.
        """
        id = new_id() if id is None else id
        if id not in self._sessions or user_id not in (None, self._sessions[id].user_id):
            self._sessions[id] = Session(self, id, user_id)
        return self._sessions[id]

    def usage(self, session_id: str | None = None) -> Totals:
        """Of one session, or of everything."""
        return self._totals.get(session_id, Totals())

    def export(self) -> dict[str, Any]:
        """Its settings as a seed's keys, for a YAML file or a `Gateway`. API keys are left out."""
        keys: dict[str, Any] = _without_keys(to_jsonable_python(self._keys, exclude_none=True, fallback=str))
        return keys

    async def close(self) -> None:
        """Cancel what is under way, and let go of all that it holds."""
        await self.backend.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def perform(
        self,
        prompt: str | File,
        *,
        session: "Session | None" = None,
        output: Any = None,
        untrusted: bool = False,
        listener: Listener | None = None,
        hooks: Callable[[Setup, TurnRequest, Listener | None], RunHooks] = RunHooks,
    ) -> Answer:
        """One task for a team, which brings hooks of its own. `untrusted`: content from outside shaped the task."""
        setup = replace(self.setup, shape=Shape(output)) if output else self.setup
        run = hooks(setup, self._request(prompt, session, untrusted), listener)
        try:
            return await self.backend.call(run)
        finally:
            for key in (None, session.id, (session.id, session.user_id)) if session else (None,):
                self._totals[key] = self._totals.get(key, Totals()).after(run.meter.usage)

    @cached_property
    def backend(self) -> InMemoryBackend:
        return InMemoryBackend(self.setup)

    def _request(self, prompt: str | File, session: "Session | None", untrusted: bool) -> TurnRequest:
        if session:
            return TurnRequest(self.seed, prompt, session.requester, session.id, untrusted=untrusted)
        id = new_id()
        return TurnRequest(self.seed, prompt, users.requester_of(self.setup.project, None, id), id, (), untrusted)


class Session:
    """One conversation. Its messages are answered one at a time, in order."""

    def __init__(self, agent: Agent, id: str, user_id: str | None) -> None:
        self.agent, self.id, self.user_id = agent, id, user_id
        self.requester = users.requester_of(agent.setup.project, user_id, id)
        address = users.address_of(self.requester, id)
        self._route = Route(agent.seed, Binding(address=address), address, place_of(address))

    async def send(self, prompt: str | File, *, output: Any = None) -> Answer:
        """Answer a message, after all that was said in this session."""
        return await self.agent.perform(prompt, session=self, output=output)

    def stream(self, prompt: str | File, *, output: Any = None) -> TextStream:
        """As `send`, with the text as it arrives."""
        return TextStream(lambda listener: self.agent.perform(prompt, session=self, output=output, listener=listener))

    def messages(self) -> list[Message]:
        """Its history, in OpenAI's chat format."""
        if not self.agent.setup.history:
            return []
        items = self.agent.backend.store.read_now(submissions.history, self._route.conversation)
        return [copy.deepcopy(item.message) for item in items]

    def clear(self) -> None:
        """Forget the history, as `/new` does in a chat. Long-term memories stay."""
        forget = commands.BY_MENTION["new"]
        self.agent.backend.store.write_now(forget, self.agent.setup.project, self._route, self.requester)

    def reseed(self, messages: Sequence[Message]) -> None:
        """Replace the history, as with what `messages` once gave. Tools' results in it count as untrusted."""
        given = self.agent.setup.secrets.mask_all(transcripts.checked(messages))
        if transcripts.instructions_in(given) or not self.agent.setup.history:
            raise ConfigError("`reseed` needs `history`, and takes no system message: that is the `instructions`.")
        self.clear()
        about = {"seed": SEED, "requester": self.requester, "address": str(self._route.address), "request": ""}
        for items in transcripts.turns_in(given):
            turn = Turn.model_validate(about | {"id": new_id(16), "items": items})
            self.agent.backend.store.write_now(submissions.append_to_history, turn)

    def usage(self) -> Totals:
        """Without that of another user's session with the same id."""
        return self.agent._totals.get((self.id, self.user_id), Totals())


def _without_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_keys(item) for key, item in value.items() if key != "api_key" and item not in (None, {})}
    return [_without_keys(item) for item in value] if isinstance(value, list) else value
