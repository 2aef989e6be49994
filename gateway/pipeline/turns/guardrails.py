"""A seed's guardrails, around its turns."""

from collections.abc import Iterable
from dataclasses import asdict

from gateway.agent.loop.turn import Item, Message, Turn
from gateway.config.project import Project, Seed
from gateway.core.clock import Clock, utc
from gateway.features.usage import models
from gateway.llm.client.settings import ModelSettings
from gateway.runtime.context import TurnContext
from gateway.security.guardrails.classifier import Classifier
from gateway.security.guardrails.interface import GuardrailContext
from gateway.security.guardrails.packs import PACKS
from gateway.security.guardrails.pipeline import Auditor, SecurityPipeline
from gateway.security.guardrails.runner import GuardrailFinding, GuardrailOutcome, GuardrailRunner
from gateway.security.guardrails.verdicts import Ask
from gateway.storage.audit.chain import record
from gateway.storage.db.transaction import Tx


def judge_of(project: Project, seed: Seed) -> ModelSettings | None:
    return seed.settings.models.auditor or seed.settings.model or project.settings.model


def guardrail_runner(project: Project, seed: Seed, ask: Ask, clock: Clock) -> GuardrailRunner:
    security, level, judge = seed.settings.security, seed.policy.level, judge_of(project, seed)
    patterns = security.classifier.patterns if security.classifier else ()
    pipeline = SecurityPipeline(
        Classifier(level.classifier, patterns) if level.classifier else None,
        Auditor(ask, judge.name if judge else "default") if level.auditor else None,
    )
    listed = [
        PACKS[each.name].build(each.options, ask) if each.options else project.code.guardrails[each.name]
        for each in security.guardrails
    ]
    return GuardrailRunner([pipeline, *listed], lambda: utc(clock.now()))


class TurnGuardrails:
    """A seed's guardrails. Whatever a guardrail objects to goes into the audit chain. One instance serves one turn."""

    def __init__(self, ctx: TurnContext) -> None:
        runtime, seed = ctx.runtime, ctx.seed
        self._runtime, self._seed, self._chunks = runtime, seed, 0
        self._on_record: set[tuple[str, GuardrailFinding]] = set()
        judge = judge_of(runtime.project, seed)

        async def ask(system: str, text: str) -> str:
            return await models.ask(ctx, "auditor", system, text, judge)

        self._screen = guardrail_runner(runtime.project, seed, ask, runtime.clock)
        self.allows_streaming = self._screen.allows_streaming

    async def input(self, turn: Turn, text: str) -> GuardrailOutcome:
        return await self._recorded("input", turn, await self._screen.input(text, self._context(turn)))

    async def sanitized(self, turn: Turn, items: Iterable[Item]) -> list[Item]:
        """What comes with a message, less what the sanitizers would have taken out of the message itself."""
        return [item.model_copy(update={"message": await self._cleaned(turn, item.message)}) for item in items]

    async def _cleaned(self, turn: Turn, message: Message) -> Message:
        if isinstance(content := message["content"], str):
            return message | {"content": await self._quoted(turn, content)}
        parts = [
            part | {"text": await self._quoted(turn, part["text"])} if "text" in part else part for part in content
        ]
        return message | {"content": parts}

    async def _quoted(self, turn: Turn, text: str) -> str:
        screened = await self._recorded("input", turn, await self._screen.quoted(text, self._context(turn)))
        return "[withheld by a safety check]" if screened.blocked else screened.text

    async def output(self, turn: Turn, text: str) -> GuardrailOutcome:
        return await self._recorded("output", turn, await self._screen.output(text, self._context(turn)))

    async def chunk(self, turn: Turn, text: str) -> None:
        self._chunks += 1
        await self._recorded("draft", turn, await self._screen.chunk(text, self._context(turn), self._chunks))

    def _context(self, turn: Turn) -> GuardrailContext:
        sources = tuple(message["content"] for message in turn.messages("tool"))
        requester = self._runtime.project.people.key(turn.requester.id)
        return GuardrailContext(self._seed.id, requester, turn.address, turn.request, sources)

    async def _recorded(self, side: str, turn: Turn, screened: GuardrailOutcome) -> GuardrailOutcome:
        """Each draft holds all the text before it, so the same finding comes up many times. It is recorded once."""
        new = [finding for finding in screened.findings if (side, finding) not in self._on_record]
        self._on_record.update((side, finding) for finding in new)

        def write(tx: Tx) -> None:
            for finding in new:
                details = self._runtime.secrets.mask_all(asdict(finding))
                record(tx, f"screen.{side}", turn.seed, turn.requester.id, turn=turn.id, **details)

        if new:
            await self._runtime.store.write(write)
        return screened
