import asyncio

import pytest

from gateway.security.guardrails.interface import Guardrail, GuardrailResult
from gateway.security.guardrails.runner import MAX_MESSAGE_BYTES
from gateway.security.guardrails.signed_output import hash_text
from tests.gateway.security.guardrails.support import CONTEXT, outcomes, screen_of


class Scripted(Guardrail):
    name = "scripted"

    def __init__(self, decide=lambda text: None, **settings):
        self.decide, self.seen, self.requests = decide, [], []
        vars(self).update(settings)

    async def check_input(self, text, context):
        self.seen.append(text)
        self.requests.append(context.request)
        result = self.decide(text)
        return await result if asyncio.iscoroutine(result) else result

    check_output = check_input


def always(action, **settings):
    return Scripted(lambda text: GuardrailResult(action, code="X", text="changed"), **settings)


def appending(suffix):
    return Scripted(lambda text: GuardrailResult("sanitize", text=text + suffix), can_sanitize=True)


async def test_sanitizers_run_first_in_order_and_the_rest_see_only_their_result():
    watcher = Scripted()
    screened = await screen_of(watcher, appending("b"), appending("c")).input("a", CONTEXT)
    assert screened.text == "abc" and watcher.seen == watcher.requests == ["abc"]
    assert [(step.input_hash, step.output_hash) for step in screened.steps] == [
        (hash_text("a"), hash_text("ab")),
        (hash_text("ab"), hash_text("abc")),
    ]


async def test_a_text_can_be_sanitized_to_nothing():
    eraser = Scripted(lambda text: GuardrailResult("sanitize", text=""), can_sanitize=True)
    assert (await screen_of(eraser).output("secret", CONTEXT)).text == ""


async def test_a_sanitizer_that_blocks_ends_the_screening():
    later = Scripted()
    assert (await screen_of(later, always("block", can_sanitize=True)).input("a", CONTEXT)).blocked
    assert not later.seen


async def test_the_others_run_at_the_same_time():
    barrier = asyncio.Barrier(2)

    async def meet(text):
        await barrier.wait()

    assert not (await screen_of(Scripted(meet), Scripted(meet)).input("a", CONTEXT)).findings


async def test_the_worst_action_wins_and_every_objection_is_recorded():
    screened = await screen_of(always("flag"), always("block"), Scripted()).input("a", CONTEXT)
    assert screened.blocked and not screened.suspicious
    assert [(step.action, *step.security_flags) for step in screened.steps] == [
        ("GUARDRAIL_PACK_FLAG", "FLAGGED_BY_GUARDRAIL_PACK"),
        ("GUARDRAIL_PACK_BLOCK", "BLOCKED_BY_GUARDRAIL_PACK"),
    ]


@pytest.mark.parametrize(
    ("guardrail", "action"), [(always("sanitize"), "block"), (always("block", flags_only=True), "flag")]
)
async def test_an_undeclared_power_is_not_used_and_nothing_passes_uncleaned(guardrail, action):
    screened = await screen_of(guardrail).output("a", CONTEXT)
    assert (screened.text, screened.blocked, outcomes(screened)) == ("a", action == "block", [(action, "X")])


@pytest.mark.parametrize("fail_closed", [True, False, None])
@pytest.mark.parametrize(
    "fault",
    [
        int,
        lambda text: asyncio.Event().wait(),
        lambda text: "block",
        lambda text: GuardrailResult("deny"),
        lambda text: GuardrailResult("sanitize"),
    ],
    ids=["raises", "hangs", "wrong type", "unknown action", "no replacement"],
)
async def test_a_failure_is_recorded_without_the_text_and_blocks_unless_told_not_to(fault, fail_closed):
    screened = await screen_of(Scripted(fault, fail_closed=fail_closed, timeout=0)).input("private", CONTEXT)
    assert screened.blocked == (fail_closed is not False)
    assert outcomes(screened) == [("block" if screened.blocked else "allow", "GUARDRAIL_ERROR")]
    assert "private" not in repr((screened.findings, screened.steps))


async def test_cancelling_a_turn_is_not_taken_for_a_guardrails_failure():
    started = asyncio.Event()
    screen = screen_of(Scripted(lambda text: started.set() or asyncio.Event().wait()))
    turn = asyncio.create_task(screen.input("a", CONTEXT))
    await started.wait()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn


async def test_chunks_are_checked_up_to_the_cap_and_the_final_reply_regardless():
    watcher, other = Scripted(flags_only=True, checks_chunks=True, max_chunk_checks=2), Scripted(flags_only=True)
    screen = screen_of(watcher, other)
    for number in (1, 2, 3):
        await screen.chunk("a" * number, CONTEXT, number)
    await screen.output("final", CONTEXT)
    assert (watcher.seen, other.seen) == (["a", "aa", "final"], ["final"])


def test_only_a_guardrail_that_can_stop_or_change_a_reply_turns_streaming_off():
    class Doorman(Guardrail):
        name = "doorman"

        async def check_input(self, text, context):
            return GuardrailResult("block")

    assert screen_of(Doorman(), Scripted(flags_only=True)).allows_streaming
    assert not screen_of(Scripted()).allows_streaming
    assert not screen_of(appending("b")).allows_streaming


async def test_a_message_over_the_size_limit_is_refused_unread():
    watcher = Scripted()
    screened = await screen_of(watcher).input("é" * (MAX_MESSAGE_BYTES // 2 + 1), CONTEXT)
    assert screened.blocked and outcomes(screened) == [("block", "PROMPT_TOO_LARGE")] and not watcher.seen
    assert not (await screen_of().input("a" * MAX_MESSAGE_BYTES, CONTEXT)).blocked


@pytest.mark.parametrize(
    ("guardrail", "fix"),
    [
        (Scripted(name=""), "`name`"),
        (type("Idle", (Guardrail,), {"name": "idle"})(), "override check_input"),
        (Scripted(flags_only=True, fail_closed=True), "cannot set"),
        (Scripted(checks_chunks=True), "set flags_only"),
    ],
)
def test_a_guardrail_that_cannot_work_is_refused_with_the_fix(guardrail, fix):
    with pytest.raises(ValueError, match=fix):
        screen_of(guardrail)
