"""Under `allow: everyone` the gateway shows no insides, and any seed can speak in its own words."""

import re

import pytest

from tests.fakes import ToolCall
from tests.harness import address

INSIDES = re.compile(r"add_note|refund|shop|balanced|telegram:", re.IGNORECASE)


@pytest.fixture
async def desk(site):
    desk = await site.desk("telegram", tools=["add_note", "refund"], rules=[{"tool": "add_note", "tier": 1}])
    desk.seed["channels"] = [{"address": each, "allow": "everyone"} for each in ("telegram:dm", address(desk.room))]
    return desk


@pytest.fixture
def chat(desk):
    return desk.platform.dm(desk.platform.user("ana"))


async def test_a_customer_hears_that_something_ran_but_not_what(site, desk, chat):
    await site.start()
    await site.ask(chat, "ana", ToolCall("add_note", {"text": "x"}), ToolCall("refund", {"order": 1, "amount": 5}))
    await desk.card("refund")
    await site.settle()
    for name in ("start", "help", "status", "pending", "new", "stop"):
        await chat.command(chat.peer, name)
    await chat.expect("had already run, and was not undone. Please check with us")
    await site.settle()
    shown = "\n".join(message.text for message in chat.replies)
    assert "waiting for a decision: 1" in shown and not INSIDES.findall(shown)
    await chat.command(chat.peer, "whoami")
    await chat.expect(f"You are telegram:user:{chat.peer.id}")


async def test_a_reviewer_who_lists_requests_among_customers_shows_them_nothing(site, desk):
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("refund", {"order": 1, "amount": 5}))
    await desk.card("refund")
    await desk.room.command(desk.platform.user("ravi"), "pending")
    assert not INSIDES.findall((await desk.room.expect("for a decision")).text)


async def test_a_seed_greets_and_gives_up_in_its_own_words(site, desk, chat):
    desk.seed |= {"greeting": "Willkommen!", "wording": {"model_down": "Es klemmt."}}
    site.config["wording"] = {"model_down": "Kaputt.", "try_later": "Bis gleich."}
    await site.start()
    await chat.command(chat.peer, "start")
    assert (await chat.expect("Willkommen")).text == "Willkommen!"
    site.model.fail(20, 400)
    await site.ask(chat, "ana")
    assert (await chat.expect("Es klemmt.")).text == "Es klemmt. Bis gleich."
