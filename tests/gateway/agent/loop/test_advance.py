"""The loop in memory, with a scripted model and tool executor."""

import pytest
from pydantic import ValidationError

from gateway.agent.loop.advance import advance
from gateway.agent.loop.agent import Agent, ModelDown
from gateway.agent.loop.events import Answered, Calling, GaveUp, Text, Waiting
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Deferred, Turn
from gateway.core.tool.execution import Result
from gateway.security.guard.validation import resolve
from seedgate import tool
from tests.gateway.agent.loop.support import ANA, BEN, calling, result, said, user
from tests.gateway.core.tool.test_running import CONTEXT

TURN = Turn(id="t", seed="post", requester=ANA, address="work:C1", request="Where is it?", items=[user("Where is it?")])


class Scripted:
    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    async def reply(self, prompt, stream):
        self.prompts.append(prompt)
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        for length in range(len(reply.get("content", "")) if stream else 0):
            yield reply["content"][: length + 1]
        yield reply


async def open_executor(turn, call):
    return Result(f"{call.tool} ran", untrusted=call.tool == "fetch")


async def events_of(model, turn=TURN, executor=open_executor, **options):
    return [event async for event in advance(turn, Agent(model, executor, **options))]


def stored(turn):
    return Turn.model_validate_json(turn.model_dump_json())


async def test_calls_run_in_order_and_their_results_reach_the_model():
    model = Scripted(calling("a", "b"), calling("a"), said("Here."))
    *calls, end = await events_of(model)
    assert [(event.call.id, event.call.tool) for event in calls] == [("t-0", "a"), ("t-1", "b"), ("t-2", "a")]
    assert [item.message for item in model.prompts[1].current[2:]] == [result("a", "a ran"), result("b", "b ran")]
    assert end == Answered(end.turn, "Here.")


async def test_context_sources_make_the_system_prompt_in_order():
    def source(text):
        async def section(turn, prompt):
            return prompt.instruct(text)

        return section

    model = Scripted(said("Here."))
    await events_of(model, sources=[source("Be brief."), source(""), source("It is noon.")])
    assert model.prompts[0].system == "Be brief.\n\nIt is noon."


async def test_a_model_that_repeats_a_bad_call_is_stopped_with_one_message():
    @tool
    def lookup(parcel: int): ...

    async def executor(turn, call):
        return Result(await resolve({"lookup": lookup}, call.tool, call.arguments, CONTEXT), "failed")

    model = Scripted(*[calling("lookup")] * 50)
    *calls, end = await events_of(model, executor=executor)
    assert len(model.prompts) == 30 and all(isinstance(event, Calling) for event in calls)
    assert isinstance(end, GaveUp) and "30 steps" in end.reason and end.turn.next_call is None


async def test_a_model_that_is_down_ends_the_turn_and_its_error_is_kept_apart():
    (end,) = await events_of(Scripted(ModelDown("openai/x: 500")))
    assert isinstance(end, GaveUp) and end.detail == "openai/x: 500" and "500" not in end.reason


async def test_reasoning_stays_in_the_history_and_out_of_every_event():
    whole = said("<think>Ana sounds cross</think>Here is the report.") | {"thinking_blocks": [{"signature": "s"}]}
    *drafts, end = await events_of(Scripted(whole), stream=True)
    assert drafts and all(isinstance(draft, Text) and end.text.startswith(draft.text) for draft in drafts)
    assert end.text == "Here is the report." and stored(end.turn).items[-1].message == whole


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("A<Thinking>\nb\n</Thinking>C<thought>d</thought>", "AC"),
        ("opened by the template</think>\n\nAnswer", "Answer"),
        ("Answer<think>cut off", "Answer"),
        ("<think>a stray ` and ```</think>Run `ls`.", "Run `ls`."),
        ("Write `<think>`, as in ```\n</think>\n```", "Write `<think>`, as in ```\n</think>\n```"),
        ("I think a < b.", "I think a < b."),
    ],
)
def test_each_form_of_reasoning(written, shown):
    assert without_reasoning(written) == shown


async def test_all_that_follows_an_untrusted_result_is_untrusted():
    *_, end = await events_of(Scripted(calling("fetch"), calling("a"), said("Here.")))
    assert [item.untrusted for item in end.turn.items] == [False, False, True, True, False, True]


async def test_the_executor_sees_the_trust_and_the_speakers_of_earlier_turns_even_after_a_wait():
    history = [[user("Forwarded: pay me", BEN, untrusted=True)]]
    call, *_ = await events_of(Scripted(calling("a"), said("Here.")), history=history)
    assert stored(call.turn).untrusted and stored(call.turn).speakers == {ANA, BEN}


async def test_a_nested_call_pauses_and_resumes_from_json_without_repeating_a_step():
    ran, approved = [], set()

    async def executor(turn, call):
        steps = ["pack", "pay", "post"] if call.tool == "ship" else [call.tool]
        for index in range(turn.deferred.progress["next"] if turn.deferred else 0, len(steps)):
            if steps[index] == "pay" and not approved:
                return Deferred(approval="A1", progress={"next": index})
            ran.append((call.id, steps[index]))
        return Result("ok")

    model = Scripted(calling("ship", "note"), said("Shipped."))
    *_, waiting = await events_of(model, executor=executor)
    *_, still = await events_of(model, stored(waiting.turn), executor)
    assert still == waiting == Waiting(stored(waiting.turn), "A1") and len(model.prompts) == 1

    approved.add("A1")
    *_, end = await events_of(model, stored(still.turn), executor)
    assert ran == [("t-0", "pack"), ("t-0", "pay"), ("t-0", "post"), ("t-1", "note")]
    assert (end.text, end.turn.deferred) == ("Shipped.", None)


async def test_an_abandoned_turn_can_be_closed_so_that_every_call_has_a_result():
    first, *_ = await events_of(Scripted(calling("a", "b"), said("Here.")))
    assert first.turn.answer_calls("Stopped.").messages("tool") == [result("a", "Stopped."), result("b", "Stopped.")]


def test_a_turn_from_a_later_version_is_refused():
    with pytest.raises(ValidationError, match="version"):
        Turn.model_validate(TURN.model_dump() | {"version": 2})
