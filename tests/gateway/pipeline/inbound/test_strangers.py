"""Limits on someone whom only `allow: everyone` admits."""

import pytest

from gateway.features.registry import load
from gateway.storage.db.tables import Approval
from tests.fakes import Reply, ToolCall
from tests.harness import address, person

SPENT = "Your share of today's budget is spent"


@pytest.fixture
async def desk(site):
    desk = await site.desk("telegram", tools=["refund"])
    desk.seed["channels"].append({"address": "telegram:dm", "allow": ["everyone", person(desk.platform, "listed")]})
    site.config["people"] = {"ana": person(desk.platform, "ana")}
    return desk


def dm(desk, name):
    return desk.platform.dm(desk.platform.user(name))


async def is_answered_after(site, chat, name, tokens):
    await site.ask(chat, name, Reply("Done.", usage=(tokens, 0)))
    await chat.expect("Done.")
    await site.settle()
    await site.ask(chat, name, "Again.")
    return "Again." in (await chat.expect(lambda message: "Again." in message.text or SPENT in message.text)).text


async def test_only_a_stranger_has_a_daily_share_by_default(site, desk):
    await site.start()
    assert not await is_answered_after(site, dm(desk, "eve"), "eve", 500_000)
    assert await is_answered_after(site, dm(desk, "zoe"), "zoe", 499_000)
    for known in ("ana", "ravi", "listed"):
        assert await is_answered_after(site, dm(desk, known), known, 500_000)
    assert await is_answered_after(site, desk.room, "colleague", 500_000)


@pytest.mark.parametrize(
    ("config", "tokens", "answered"),
    [
        ({"strangers": {"tokens_per_day": "off"}}, 600_000, True),
        ({"budget": {"per_person": {"tokens_per_day": 900_000}}}, 600_000, True),
        ({"budget": {"per_person": {"messages_per_minute": 9}}}, 600_000, False),
        ({"budget": {"per_person": {"tokens_per_day": 900_000}}, "strangers": {"tokens_per_day": 100}}, 100, False),
    ],
)
async def test_the_config_changes_a_strangers_share(site, desk, config, tokens, answered):
    site.config |= config
    await site.start()
    assert await is_answered_after(site, dm(desk, "eve"), "eve", tokens) == answered


@pytest.mark.parametrize(("config", "most"), [({}, 10), ({"open_requests": 1}, 1)])
async def test_a_stranger_has_only_so_many_open_requests(site, desk, config, most):
    async def request(name, order):
        turn = await site.ask(dm(desk, name), name, ToolCall("refund", {"order": order, "amount": 5}))
        await site.until(lambda: turn.requests)
        await site.settle()
        return turn

    site.config["strangers"] = config
    await site.start()
    for order in range(most + 1):
        last = await request("eve", order)
        await request("ana", order)
    assert "limit of open requests" in last.results[0]
    assert len(site.rows(Approval, status="pending")) == 2 * most + 1
    await desk.press(await desk.card(), "ravi", "Deny")
    await site.settle()
    await request("eve", 99)
    assert len(site.rows(Approval, status="pending", person=person(desk.platform, "eve"))) == most


async def test_a_public_binding_is_warned_of_until_a_budget_covers_all_who_come(site, desk):
    def warned():
        site.write()
        return any("no budget" in str(warning) for warning in load(site.folder / "gateway.yaml").warnings)

    cap = {"tokens_per_day": 1_000_000}
    site.config["budget"] = {"per_person": cap}
    site.config["tenants"] = {"acme": {"channels": address(dm(desk, "eve")), "budget": cap}}
    assert warned()
    for holder in (site.config, desk.seed):
        holder["budget"] = cap
        assert not warned()
        del holder["budget"]
    site.config["tenants"]["acme"]["channels"] = "telegram:dm"
    assert not warned()
