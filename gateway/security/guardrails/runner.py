"""Runs a seed's guardrails over a message or a reply, and records what they decided."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from gateway.security.guardrails.interface import Action, Guardrail, GuardrailContext, GuardrailResult, validate
from gateway.security.guardrails.pipeline import SecurityPipeline
from gateway.security.guardrails.signed_output import IntentStep, hash_text

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 2 * 1024 * 1024

_Side = Literal["input", "output"]
_ALLOW = GuardrailResult("allow")


@dataclass(frozen=True, slots=True)
class GuardrailFinding:
    """An objection or a failure, for the audit chain. A failed check that let the text pass has the action `allow`."""

    guardrail: str
    action: Action
    code: str
    reason: str


@dataclass(frozen=True, slots=True)
class GuardrailOutcome:
    """The text after sanitizing, and what was decided about it. `suspicious`: the classifier flagged it."""

    text: str
    blocked: bool = False
    suspicious: bool = False
    findings: tuple[GuardrailFinding, ...] = ()
    steps: tuple[IntentStep, ...] = ()


@dataclass(frozen=True, slots=True)
class _Check:
    guardrail: Guardrail
    text: str
    result: GuardrailResult


class GuardrailRunner:
    """The runner of a seed's guardrails.

    Sanitizers run first, in order, each on the last one's text. The rest run together, and the worst action wins.

    It keeps nothing about a turn, so one runner serves all of a seed's conversations.
    """

    def __init__(self, guardrails: Iterable[Guardrail], now: Callable[[], datetime]) -> None:
        listed = list(guardrails)
        for guardrail in listed:
            if not isinstance(guardrail, SecurityPipeline):  # with both of its layers off, that checks nothing
                validate(guardrail)
        self._now = now
        self._on_input = [guardrail for guardrail in listed if guardrail.checks_input]
        self._on_output = [guardrail for guardrail in listed if guardrail.checks_output]
        self.allows_streaming = all(guardrail.flags_only for guardrail in self._on_output)

    async def input(self, text: str, context: GuardrailContext) -> GuardrailOutcome:
        """Screens a message. One over the size limit is refused before any guardrail reads it."""
        if len(text) > MAX_MESSAGE_BYTES or len(text.encode(errors="replace")) > MAX_MESSAGE_BYTES:
            reason = f"The message is over the limit of {MAX_MESSAGE_BYTES:,} bytes."
            too_large = GuardrailFinding("size_limit", "block", "PROMPT_TOO_LARGE", reason)
            return GuardrailOutcome(text, blocked=True, findings=(too_large,))
        return await self._run(self._on_input, "input", text, context)

    async def quoted(self, text: str, context: GuardrailContext) -> GuardrailOutcome:
        """Passes a text that came with a message, and is not itself the request, through the sanitizers alone."""
        return await self._run([each for each in self._on_input if each.can_sanitize], "input", text, context)

    async def output(self, text: str, context: GuardrailContext) -> GuardrailOutcome:
        """Screens a finished reply, however many of its chunks were checked."""
        return await self._run(self._on_output, "output", text, context)

    async def chunk(self, text: str, context: GuardrailContext, number: int) -> GuardrailOutcome:
        """Screens the reply so far, as of its `number`th chunk, counting from 1."""
        watching = [each for each in self._on_output if each.checks_chunks and number <= each.max_chunk_checks]
        return await self._run(watching, "output", text, context)

    async def _run(
        self, guardrails: Sequence[Guardrail], side: _Side, text: str, context: GuardrailContext
    ) -> GuardrailOutcome:
        checks: list[_Check] = []
        for sanitizer in (each for each in guardrails if each.can_sanitize):
            check = await _check(sanitizer, side, text, context)
            checks.append(check)
            if check.result.action == "block":
                return self._outcome(text, side, checks)
            text = _text_after(check)
            if side == "input":  # what was taken out of the message must not reach the next check another way
                context = replace(context, request=text)

        others = [_check(each, side, text, context) for each in guardrails if not each.can_sanitize]
        checks += [await others[0]] if len(others) == 1 else await asyncio.gather(*others)  # one needs no task
        return self._outcome(text, side, checks)

    def _outcome(self, text: str, side: _Side, checks: Sequence[_Check]) -> GuardrailOutcome:
        objections = [check for check in checks if check.result.action != "allow"]
        return GuardrailOutcome(
            text,
            blocked=any(check.result.action == "block" for check in objections),
            suspicious=side == "input" and any(isinstance(check.guardrail, SecurityPipeline) for check in objections),
            findings=tuple(
                GuardrailFinding(check.guardrail.name, check.result.action, check.result.code, check.result.reason)
                for check in checks
                if check.result != _ALLOW
            ),
            steps=tuple(step for check in checks if (step := self._step(check, side))),
        )

    def _step(self, check: _Check, side: _Side) -> IntentStep | None:
        """The classifier and the auditor always leave a step; any other guardrail, when it objects."""
        guardrail, result = check.guardrail, check.result
        blocked, allowed = result.action == "block", result.action == "allow"
        if isinstance(guardrail, SecurityPipeline) and side == "input":
            action, layer, model = "PRE_LLM_CLASSIFICATION", "CLASSIFIER", "patterns"
        elif isinstance(guardrail, SecurityPipeline) and guardrail.auditor:
            action, layer, model = "DUAL_LLM_AUDIT", "AUDITOR", guardrail.auditor.model
        elif allowed:
            return None
        else:
            action, layer, model = f"GUARDRAIL_PACK_{'BLOCK' if blocked else 'FLAG'}", "GUARDRAIL_PACK", guardrail.name
        return IntentStep(
            timestamp=self._now(),
            action=action,
            input_hash=hash_text(check.text),
            output_hash=hash_text(_text_after(check)) if result.action == "sanitize" else "",
            model_used=model,
            security_flags=() if allowed else (f"{'BLOCKED' if blocked else 'FLAGGED'}_BY_{layer}",),
            metadata={"reasonCode": result.code} if result.code else None,
        )


async def _check(guardrail: Guardrail, side: _Side, text: str, context: GuardrailContext) -> _Check:
    judge = guardrail.check_input if side == "input" else guardrail.check_output
    try:
        async with asyncio.timeout(guardrail.timeout):
            result = _within_powers(guardrail, await judge(text, context))
    except Exception as error:
        log.warning("The guardrail %s failed on a turn's %s", guardrail.name, side, exc_info=True)
        # Only the error's type is recorded: its message may quote the text.
        reason = "It timed out." if isinstance(error, TimeoutError) else f"It failed with {type(error).__name__}."
        passes = guardrail.flags_only or guardrail.fail_closed is False
        result = GuardrailResult("allow" if passes else "block", reason, "GUARDRAIL_ERROR")
    return _Check(guardrail, text, result)


def _within_powers(guardrail: Guardrail, result: object) -> GuardrailResult:
    """One that only flags does no more. One that may not replace a text blocks it, or it would pass uncleaned."""
    if result is None:
        return _ALLOW
    if not isinstance(result, GuardrailResult):
        raise TypeError(f"A check must return a GuardrailResult or None, not {type(result).__name__}.")
    if guardrail.flags_only and result.action != "allow":
        return replace(result, action="flag", text=None)
    if result.action == "sanitize" and not guardrail.can_sanitize:
        return replace(result, action="block", text=None)
    return result


def _text_after(check: _Check) -> str:
    result = check.result
    return result.text if result.action == "sanitize" and result.text is not None else check.text
