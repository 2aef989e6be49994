"""A seed with a router lets that cheaper model answer what it finds simple."""

import contextlib
import hashlib
import logging
from collections.abc import AsyncGenerator, AsyncIterator

from pydantic import BaseModel

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Message
from gateway.llm.client.client import question
from gateway.llm.client.fallback import NamedModel, answer_of
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services
from gateway.security.guardrails.verdicts import UnreadableVerdict, ask_for

log = logging.getLogger(__name__)

REMEMBERED_FOR = 60
LONGEST_SIMPLE_REQUEST = 4000  # characters

_SIMPLE = ("simple", "easy", "basic")
_TASK = """\
You choose which model answers a `request` to an assistant. It is simple if a small model would answer it well: a \
greeting, a plain fact, one obvious look-up. It is moderate if it takes some reasoning or several steps, and complex \
if it takes analysis, design, code or long writing.

Verdict: {"complexity": "simple", "moderate" or "complex", \
"reasoning": "a few words", "requiresTools": true or false}"""


class _Verdict(BaseModel):
    complexity: str


class RoutedModel:
    """A choice between a cheap model and the primary one.

    It serves one turn, and chooses before the first step. In any doubt the `primary` answers.
    """

    def __init__(self, ctx: TurnContext, router: NamedModel, simple: NamedModel, primary: NamedModel) -> None:
        self._ctx, self._router, self._simple, self._primary = ctx, router, simple, primary
        self._chosen: NamedModel | None = None

    @property
    def name(self) -> str:
        return (self._chosen or self._primary).name

    @property
    def sees_images(self) -> bool:
        return (self._chosen or self._primary).sees_images

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        if not self._chosen:
            request = _request(prompt)
            self._chosen = self._simple if request and await self._is_simple(request) else self._primary
        async with contextlib.aclosing(self._chosen.reply(prompt, stream)) as replies:
            async for reply in replies:
                yield reply

    async def _is_simple(self, request: str) -> bool:
        ctx = self._ctx
        decisions, now = await ctx.resource(_decisions), ctx.clock.monotonic()
        while decisions and decisions[oldest := next(iter(decisions))][0] <= now - REMEMBERED_FOR:
            del decisions[oldest]
        key = hashlib.sha256(repr((ctx.seed.id, ctx.tenant, self._router.name, request)).encode()).digest()
        if key in decisions:
            return decisions[key][1]
        try:
            verdict = await ask_for(_Verdict, self._ask, _TASK, {"request": request})
        except (ModelDown, UnreadableVerdict) as error:
            log.warning("The router gave no verdict, so the primary answers. %s", error)
            return False
        simple = verdict.complexity.strip().lower() in _SIMPLE
        return decisions.setdefault(key, (ctx.clock.monotonic(), simple))[1]

    async def _ask(self, system: str, text: str) -> str:
        return await answer_of(self._router, question(system, text))


def _request(prompt: Prompt) -> str | None:
    """All that was sent in this turn. None if it is not worth asking about, being long or having an image."""
    sent = [item.message["content"] for item in prompt.current if item.message["role"] == "user"]
    if not all(isinstance(content, str) for content in sent) or sum(map(len, sent)) > LONGEST_SIMPLE_REQUEST:
        return None
    return "\n\n".join(sent)


@contextlib.asynccontextmanager
async def _decisions(services: Services) -> AsyncIterator[dict[bytes, tuple[float, bool]]]:
    """When each was made and what it was, the oldest first."""
    yield {}
