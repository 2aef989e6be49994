"""A call that times out, and cannot be stopped."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.app.sdk import overruns
from gateway.core import jobs
from gateway.core.errors import ActionError
from gateway.storage.db.tables import Approval, AuditEntry
from gateway.storage.db.tables.approvals import OVERRUNNING
from gateway.storage.db.transaction import Tx
from seedgate import agent
from tests.fakes import ToolCall
from tests.gateway.app.sdk.support import Scripted, call, gateway_of
from tests.gateway.pipeline.turns import overrunning_tools as tools

PAY = ToolCall("pay", {"order": 1})


@pytest.fixture(autouse=True)
def gate(monkeypatch):
    monkeypatch.setattr(tools, "gate", gate := threading.Event())
    monkeypatch.setattr(tools, "done", [])
    yield gate
    gate.set()
    for thread in threading.enumerate():
        if thread.name.endswith("(run)") and thread.daemon:
            thread.join(1)


async def opened(site, tier=1):
    site.clock.timeouts.tool_clean_up = 0.05
    site.config["tools"]["modules"].append(tools.__name__)
    desk = await site.desk(tools=["pay*", "set_price"], rules=[{"tool": "*", "tier": tier}])
    await site.start()
    return desk


async def let_it_end(site):
    tools.gate.set()
    await site.until(lambda: not any(each.job.running for each in site.runtime.overruns))
    await site.settle()


def endings(site):
    entries = site.rows(AuditEntry, action=("call.overran", "call.ended"))
    return [entry.details.get("ending", "overran") for entry in sorted(entries, key=lambda entry: entry.seq)]


async def test_it_cannot_be_settled_once_its_gateway_has_closed_and_its_end_is_still_recorded(tmp_path, gate):
    def gateway():
        seed = {"tools": ["pay"], "rules": [{"tool": "pay", "tier": 1}]}
        return gateway_of(Scripted(call("pay", order=1)), {"data_dir": str(tmp_path)}, seed, tools=[tools.pay])

    async with gateway() as first:
        await first.process("desk", "Pay.")
    async with gateway() as second:
        await second._backend.engine().poll()
        assert [each.outcome for each in second._runtime.store.read_now(Tx.find, Approval)] == [OVERRUNNING]
        gate.set()
        await asyncio.wait(overruns._watchers)
        assert [each.outcome for each in second._runtime.store.read_now(Tx.find, Approval)] == ["done"]


@pytest.mark.parametrize("name", ["pay", "pay_in_thread", "pay_stubbornly"])
async def test_it_cannot_be_settled_or_repeated_and_its_late_result_is_recorded_and_told(site, name):
    desk, pay = await opened(site), ToolCall(name, {"order": 1})
    turn = await site.ask(desk.room, "ana", pay)
    await turn.answered()
    question = await desk.reviews.expect("It is still running")
    assert "still running" in turn.results[0] and not question.buttons
    (listed,) = site.cli("approvals", "list")
    with pytest.raises(ActionError, match="still running"):
        site.cli("approvals", "resolve", listed["id"], "not-run")
    again = await site.ask(desk.room, "bob", pay)
    await again.answered()
    assert again.results[-1].startswith("Refused")

    await let_it_end(site)
    await question.until(lambda message: "finished late" in message.text and "paid 1" in message.text)
    await desk.room.expect("has now finished")
    assert (tools.done, endings(site), site.cli("approvals", "list")) == ([1], ["overran", "done"], [])
    assert "has now finished" in (await site.flush(turn)).requests[0].transcript


async def test_the_card_that_approved_it_follows_it_to_a_late_failure(site):
    desk = await opened(site, tier=3)
    await site.ask(desk.room, "ana", ToolCall("pay", {"order": -1}))
    await desk.press(card := await desk.card(), "ravi", "Approve")
    await card.until(lambda message: "still running" in message.text)
    await let_it_end(site)
    await card.until(lambda message: "Failed" in message.text)
    await desk.room.expect("ended with an error")


async def test_an_idempotent_call_cannot_overwrite_a_later_one(site):
    desk = await opened(site, tier=2)
    await (await site.ask(desk.room, "ana", ToolCall("set_price", {"price": 1}))).answered()
    later = await site.ask(desk.room, "bob", ToolCall("set_price", {"price": 2}))
    await later.answered()
    assert "still running" in later.results[-1]
    await let_it_end(site)
    await desk.card("Please look it over")
    await desk.room.expect(lambda message: message.files)
    assert tools.done == [1]


async def test_when_its_process_is_gone_its_outcome_is_unknown_and_can_be_settled(site):
    desk = await opened(site)
    await (await site.ask(desk.room, "ana", PAY)).answered()
    question = await desk.reviews.expect("It is still running")
    await site.settle()
    await site.restart()
    await site.settle()
    await question.until(lambda message: "Outcome unknown" in message.text)
    await desk.press(question, "ravi", "It did not run")
    await question.until(lambda message: "It did not run, says" in message.text)
    assert endings(site) == ["overran", "unknown"]


@pytest.mark.parametrize("pay", [tools.pay, tools.pay_in_thread, tools.pay_stubbornly], ids=lambda tool: tool.name)
def test_an_agent_s_call_does_not_hold_up_the_end_of_its_event_loop(pay):
    model = Scripted(call(pay.name, order=1))
    run = jobs.run_in_own_loop if pay is tools.pay_in_thread else asyncio.run  # a host waits for its own executor
    run(agent(model=model, tools=[pay], hitl=lambda request: True).generate("Pay."))
    assert "still running" in model.results[0] and not tools.done


async def test_a_host_program_keeps_its_executor():
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(thread_name_prefix="host"))
    model = Scripted(call("pay_in_thread", order=7))
    await agent(model=model, tools=[tools.pay_in_thread], hitl=lambda request: True).generate("Pay.")
    tools.gate.set()
    assert "still running" in model.results[0]
    assert (await asyncio.to_thread(threading.current_thread)).name.startswith("host")


def test_no_other_agent_or_event_loop_repeats_it():
    for expected in ("Outcome unknown", "Refused"):
        model = Scripted(call("pay", order=1))
        asyncio.run(agent(model=model, tools=[tools.pay], hitl=lambda request: True).generate("Pay."))
        assert model.results[0].startswith(expected)
