"""Caps on spending and on messages."""

import asyncio
import json

import pytest

from gateway.core.errors import ConfigError
from gateway.core.people import Actor
from gateway.features.registry import load
from gateway.features.usage.budgets import OverBudget
from gateway.features.usage.message_rate import count_message
from gateway.features.usage.tables import Reservation, UsageRow
from gateway.storage.db.tables import OutboundMessage, Process
from tests.fakes import Reply, ToolCall
from tests.gateway.storage.db.conftest import deployed, url  # noqa: F401
from tests.harness import Hold, address

SPENT = "Today's budget is spent"


def costs(site, tokens):
    site.director.roles["fake"] = lambda _: Reply("Done.", usage=(tokens, 0))


async def alerts(site):
    await site.settle()
    return [post.content.markdown for post in site.rows(OutboundMessage, topic="alert", account="discord")]


@pytest.mark.usefixtures("deployed")
@pytest.mark.parametrize("budget", [{"tokens_per_day": 1000}, {"usd_per_day": 0.01}], ids=["tokens", "dollars"])
async def test_of_ten_calls_at_once_only_one_passes_the_cap(site, room, question, budget):  # K3
    site.config["model"]["price"] = {"input": 10, "output": 10}
    site.config["budget"] = budget
    costs(site, 900)
    await site.start()
    await question()
    outcomes = await asyncio.gather(*(question() for _ in range(10)), return_exceptions=True)
    assert outcomes.count("Done.") == 1 and sum(isinstance(each, OverBudget) for each in outcomes) == 9
    assert len(site.model.requests) == 2


async def test_calls_that_only_reservations_hold_up_wait_and_are_made(site, room, question):
    site.config["budget"] = {"tokens_per_day": 1000}
    costs(site, 10)
    await site.start()
    assert await asyncio.gather(*(question() for _ in range(5))) == ["Done."] * 5


async def test_with_no_budget_nothing_is_reserved(site, room):
    await site.start()
    await site.ask(room, "ana", hold := Hold())
    await hold.reached()
    assert not site.rows(Reservation)


async def test_another_process_holds_its_reservation_for_as_long_as_it_lives(site, room, question):
    def reserve(tx):
        tx.insert(Process, id="other", label="other", serves=False, expires_at=tx.now + 5)
        held = {"tokens": 1000, "usd": 0, "expires_at": tx.now + 3600}
        tx.insert(Reservation, id="theirs", owner="other", seed="shop", tenant="", person="", **held)

    site.config["budget"] = {"tokens_per_day": 1000}
    await site.start()
    await site.runtime.store.write(reserve)
    asking = asyncio.create_task(question())
    for _ in range(5):
        await site.runtime.store.write(lambda tx: None)
    assert not asking.done() and not site.model.requests
    await site.advance(6)
    assert await asking and not site.rows(Reservation, id="theirs")


async def test_operators_are_warned_once_and_people_get_one_message_until_midnight(site, room, question):
    site.seeds["shop"]["budget"] = {"tokens_per_day": 1000}
    await site.start()
    for tokens, warnings in ((790, 0), (10, 1), (100, 1), (100, 2)):
        costs(site, tokens)
        await question()
        assert len(await alerts(site)) == warnings
    assert "80%" in (await alerts(site))[0]
    await site.ask(room, "ana")
    await room.expect(SPENT)
    await site.settle()
    assert len(room.replies) == 1 and len(site.model.requests) == 4
    await site.advance(24 * 3600)
    assert await question() == "Done."


async def test_each_budget_binds_only_its_own(site, room, question):
    cap = {"tokens_per_day": 100}
    site.config["people"] = {"ana": ["discord:user:1", "discord:user:2"]}
    site.config["tenants"] = {"acme": {"channels": "discord:7", "budget": cap}}
    site.config["budget"] = {"per_person": cap}
    site.seed("small", budget=cap)
    costs(site, 100)
    await site.start()
    await question("small", "discord:user:1", "discord:7")
    for bound in (
        ("small", "discord:user:3", "discord:5"),
        ("shop", "discord:user:2", "discord:5"),
        ("shop", "discord:user:3", "discord:7/8"),
    ):
        with pytest.raises(OverBudget):
            await question(*bound)
    assert await question("shop", "discord:user:3") and await question(person="schedule:a")
    assert await question(person="schedule:a")


async def test_an_approved_call_runs_at_the_cap(site):
    desk = await site.desk(tools=["refund"], budget={"tokens_per_day": 1000})
    await site.start()
    refund = Reply(tool_calls=[ToolCall("refund", {"order": 17, "amount": 20})], usage=(5000, 0))
    await site.ask(desk.room, "ana", refund)
    await desk.press(await desk.card(), "ravi", "Approve")
    assert "refund (done)" in (await desk.room.expect(SPENT)).text
    assert len(site.calls("refund")) == 1 and len(site.model.requests) == 1


async def test_the_answer_that_reaches_the_cap_is_still_audited_and_shown(site, room, named):
    site.seeds["shop"] |= {
        "budget": {"tokens_per_day": 10},
        "security": "strict",
        "models": {"auditor": named("audit")},
    }
    site.director.roles["audit"] = lambda _: json.dumps({"passed": True, "severity": "none"})
    await site.start()
    await (await site.ask(room, "ana")).answered()
    assert [row.role for row in site.rows(UsageRow)] == ["chat", "auditor"]


async def test_a_call_that_is_stopped_still_counts_and_frees_its_reservation(site, room, question):
    site.config["budget"] = {"tokens_per_day": 100_000}
    await site.start()
    asking = asyncio.create_task(question(text="word " * 300 + site.director.script(hold := Hold()).tag))
    await hold.reached()
    asking.cancel()
    await asyncio.wait([asking])
    await site.settle()
    (row,) = site.rows(UsageRow)
    assert row.finish_reason == "cut_off" and row.prompt_tokens > 300 and not site.rows(Reservation)


@pytest.mark.parametrize("holder", ["gateway", "tenant", "seed", "person"])
async def test_a_budget_in_dollars_needs_every_price(site, room, named, holder):  # K3
    budget = {"usd_per_day": 1}
    site.config["model"] = "anthropic/claude-sonnet-4-6"
    site.seeds["shop"]["models"] = {"fallback": named("unlisted")}
    match holder:
        case "tenant":
            site.config["tenants"] = {"acme": {"channels": address(room), "budget": budget}}
        case "seed":
            site.seeds["shop"]["budget"] = budget
        case _:
            site.config["budget"] = budget if holder == "gateway" else {"per_person": budget}
    site.write()
    with pytest.raises(ConfigError, match=r"^\S+ \S*budget: .* price of `openai/unlisted`[^\n]*$"):
        load(site.folder / "gateway.yaml")


async def test_a_model_that_the_environment_chose_is_not_free_either(site, room, question, monkeypatch):  # K3
    monkeypatch.setattr("gateway.llm.client.choice.PROVIDER_MODELS", {"SOME_MODEL_KEY": "openai/unlisted"})
    monkeypatch.setenv("SOME_MODEL_KEY", "not a real one")
    monkeypatch.setenv("OPENAI_BASE_URL", site.model.api_url)
    site.config |= {"model": None, "budget": {"usd_per_day": 1}}
    await site.start()
    for _ in range(2):
        with pytest.raises(OverBudget, match="price"):
            await question()
    assert len(await alerts(site)) == 1 and not site.model.requests


async def test_a_flood_gets_one_notice_and_holds_up_nobody_else(site, room):
    site.seeds["shop"]["budget"] = {"per_person": {"messages_per_minute": 2}}
    await site.start()
    flood = [await site.ask(room, "ana") for _ in range(5)]
    await (await site.ask(room, "ben")).answered()
    await site.settle()
    assert [bool(turn.requests) for turn in flood] == [True, True, False, False, False]
    assert sum("which is 2 a minute" in message.text for message in room.replies) == 1


async def test_messages_count_by_when_they_were_sent(site, room):
    site.config["budget"] = {"per_person": {"messages_per_minute": 2}}
    await site.start()
    project, ana = site.runtime.project, Actor(id="discord:user:1", name="ana")
    refused = [
        bool(await site.runtime.store.write(count_message, project, project.seeds["shop"], None, ana, second))
        for second in (0, 30, 59, 61, 89, 91, 500)
    ]
    assert refused == [False, False, True, False, True, False, False]
