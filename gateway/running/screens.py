"""A seed's guardrails, around its turns."""

from dataclasses import asdict

from gateway.audit.chain import record
from gateway.basics.clock import utc
from gateway.config.project import Seed
from gateway.loop.turn import Turn
from gateway.runtime import Runtime
from gateway.screening.auditor import Auditor
from gateway.screening.classifier import Classifier
from gateway.screening.guardrail import GuardrailContext
from gateway.screening.packs import PACKS
from gateway.screening.pipeline import SecurityPipeline
from gateway.screening.screen import Screen, Screened
from gateway.store.transaction import Tx


class Screens:
    """Whatever a guardrail objects to goes into the audit chain."""

    def __init__(self, runtime: Runtime, seed: Seed) -> None:
        self._runtime, self._seed, self._chunks = runtime, seed, 0
        security, level = seed.settings.security, seed.policy.level
        judge = seed.settings.models.auditor or seed.settings.model or runtime.project.settings.model

        async def ask(system: str, text: str) -> str:
            return await (await runtime.models.get(judge)).ask(system, text)

        patterns = security.classifier.patterns if security.classifier else ()
        pipeline = SecurityPipeline(
            Classifier(level.classifier, patterns) if level.classifier else None,
            Auditor(ask, judge.name if judge else "default") if level.auditor else None,
        )
        listed = [
            PACKS[each.name].build(each.options, ask) if each.options else runtime.project.code.guardrails[each.name]
            for each in security.guardrails
        ]
        self._screen = Screen([pipeline, *listed], lambda: utc(runtime.clock.now()))
        self.allows_streaming = self._screen.allows_streaming

    async def input(self, turn: Turn, text: str) -> Screened:
        return await self._recorded("input", turn, await self._screen.input(text, self._context(turn)))

    async def output(self, turn: Turn, text: str) -> Screened:
        return await self._recorded("output", turn, await self._screen.output(text, self._context(turn)))

    async def chunk(self, turn: Turn, text: str) -> None:
        self._chunks += 1
        await self._recorded("draft", turn, await self._screen.chunk(text, self._context(turn), self._chunks))

    def _context(self, turn: Turn) -> GuardrailContext:
        sources = tuple(message["content"] for message in turn.messages("tool"))
        requester = self._runtime.project.people.key(turn.requester.id)
        return GuardrailContext(self._seed.id, requester, turn.address, turn.request, sources)

    async def _recorded(self, side: str, turn: Turn, screened: Screened) -> Screened:
        def write(tx: Tx) -> None:
            for finding in screened.findings:
                details = self._runtime.secrets.mask_all(asdict(finding))
                record(tx, f"screen.{side}", turn.seed, turn.requester.id, turn=turn.id, **details)

        if screened.findings:
            await self._runtime.store.write(write)
        return screened
