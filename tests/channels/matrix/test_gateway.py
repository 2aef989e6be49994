"""A whole gateway against Synapse."""

import asyncio
import time

import pytest

from gateway.core.notices import NOTICES
from gateway.core.secrets import Secrets
from gateway.features.registry import load
from gateway.ops.doctor.diagnose import examine
from gateway.pipeline.inbound.pairing import issue_code
from gateway.storage.db.tables import Note
from tests.fakes import Chat, ToolCall
from tests.harness.site import person

pytestmark = pytest.mark.synapse

REFUND = ToolCall("refund", {"order": 17, "amount": 20})


@pytest.fixture
def site(site, matrix):
    site.platforms["matrix"], site.config["accounts"]["matrix"] = matrix, matrix.settings
    return site


async def test_two_people_approve_in_an_encrypted_room_through_an_edit_an_outage_and_a_restore(site, matrix, tmp_path):
    name = f"reviews-{matrix.bot.id[1:].partition(':')[0]}"
    room = await matrix.open_room("reviews", "ana", "ravi", "rosa", "rui", encrypted=True, room_alias_name=name)
    ravi, rosa, rui = map(matrix.user, ("ravi", "rosa", "rui"))
    alias, approvers = f"matrix:#{name}:localhost", [person(matrix, each.name) for each in (ravi, rosa, rui)]
    site.config["reviewers"] = {"finance": {"channels": [alias], "approvers": approvers, "quorum": 2}}
    site.seed("shop", reviewers="finance", channels=[alias], tools=["refund"])
    await site.start()
    await matrix.joined(room)

    turn = await site.ask(room, "ana", REFUND)
    first = await room.expect(lambda message: message.buttons)
    assert [(button.value, button.label) for button in first.buttons[:2]] == [("✅", "Approve"), ("❌", "Deny")]
    await first.click(matrix.user("ana"), "Approve")
    await room.expect("not among the approvers")
    await room.say(ravi, "Approve if it is under 10", reply_to=first)
    await room.expect("Nothing was chosen")

    await room.say(rui, "edit: amount: 5", reply_to=first)
    second = await room.expect(lambda message: message.buttons and "$5 back" in message.text)
    assert "has changed" in first.text
    matrix.people[rosa].login.react(room.id, first.id, "✅")
    await room.expect("has been edited")
    await room.say(ravi, "approve", reply_to=second)
    await second.until(lambda card: "1 of 2" in card.text)

    await site.stop()
    await second.click(rosa, "Approve")
    assert site.calls("refund") == []
    await site.start()
    await turn.answered()
    await second.until(lambda card: not card.buttons)
    assert site.calls("refund") == [{"order": 17, "amount": 5}]

    await site.settle()
    site.cli("backup", backup := str(tmp_path / "monday.backup"))
    since = await site.ask(room, "ana")
    await since.answered()
    await site.stop()
    site.clock.jump(time.time() - site.clock.now())  # the homeserver stamps messages with the real time
    site.cli("restore", backup)
    await site.start()
    await site.flush(since)
    assert len(since.requests) == 1
    assert len([note for note in site.rows(Note) if note.key.endswith(" account")]) == 1


async def test_a_stranger_pairs_and_gets_cards_and_doctor_leaves_no_device(site, matrix):
    room = await matrix.open_room("shop", "ana")
    site.seed("shop", channels=[f"matrix:{room.id}", "matrix:dm"], tools=["refund"])
    await site.start()
    chat = await matrix.open_dm("olga")
    await chat.say(olga := chat.peer, "hello")
    await chat.expect("only talk to people")
    await chat.say(olga, f"!pair {await site.runtime.store.write(issue_code, site.runtime.project)}")
    await chat.expect("You are now the owner")

    matrix.people[olga].login.call("POST", "rooms", chat.id, "leave", body={})
    await matrix.joined(room)
    await room.say(matrix.user("ana"), "!whoami")
    assert f"matrix:{room.id}" in (await room.expect(person(matrix, "ana"))).text
    turn = await site.ask(room, "ana", REFUND)
    invited = await site.until(lambda: [id for id in matrix.people[olga].client.invited_rooms if id != chat.id])
    direct = matrix.watch(matrix.people[olga], Chat(matrix, invited[0], "olga", olga))
    await asyncio.to_thread(matrix.people[olga].login.join, direct.id)
    card = await direct.expect(lambda message: message.buttons and "refund" in message.text)
    await card.click(olga, "Send back")
    await direct.say(olga, "Too much", reply_to=await direct.expect("What should be different?"))
    await turn.answered()
    assert "Too much" in turn.results[0] and site.calls("refund") == []

    devices = matrix.account.call("GET", "devices")["devices"]
    outcomes = await examine(load(site.folder / "gateway.yaml"), Secrets(), 60)
    assert [each.status for each in outcomes if "matrix" in each.subject] == ["ok"] * 3
    assert len(matrix.account.call("GET", "devices")["devices"]) == len(devices)


async def test_a_customer_answers_a_question_and_is_handed_to_the_staff_and_back(site, matrix):
    room = await matrix.open_room("staff", "mei")
    handoff = {"to": f"matrix:{room.id}", "staff": [person(matrix, "mei")]}
    site.seed("desk", channels=[{"address": "matrix:dm", "allow": "everyone"}], tools=["ask_user"], handoff=handoff)
    await site.start()
    chat = await matrix.open_dm("ana")
    await matrix.joined(room, chat)
    ana, mei = chat.peer, matrix.user("mei")

    question = ToolCall("ask_user", {"question": "Which kettle?", "options": ["Teal", "Ochre"]})
    turn = await site.ask(chat, "ana", question, ToolCall("hand_off", {"reason": "It leaks"}))
    asked = await chat.expect(lambda message: "Which kettle?" in message.text and len(message.buttons) == 2)
    await asked.click(ana, "Ochre")
    card = await room.expect(lambda message: message.buttons and "It leaks" in message.text)
    await chat.expect(NOTICES["handed_over"])
    assert turn.results[0] == "They chose: Ochre"

    await chat.say(ana, "it is the big one")
    assert (await room.expect("it is the big one")).thread == card.id
    await room.say(mei, "// pelican note", thread=card.id)
    await room.say(mei, "we will send another", thread=card.id)
    await chat.expect("we will send another")
    await room.say(mei, "it ships today", reply_to=card)
    await chat.expect("it ships today")
    assert len(site.model.requests) == 2

    await card.click(mei, "Hand back")
    await chat.expect(NOTICES["handed_back"])
    resumed = await site.ask(chat, "ana")
    await resumed.answered()
    seen = str(resumed.requests[0].messages)
    assert "it is the big one" in seen and "we will send another" in seen and "pelican" not in seen
    assert not any("pelican" in message.text for message in chat.replies)


async def test_a_login_link_that_is_asked_for_in_a_room_comes_in_a_direct_chat(site, matrix):
    room = await matrix.open_room("shop", "ana")
    site.seed("shop", channels=[f"matrix:{room.id}", "matrix:dm"])
    site.config |= {"http": {}, "people": {"ana": person(matrix, "ana")}}
    await site.start()
    chat = await matrix.open_dm("ana")
    await matrix.joined(room, chat)
    for asked_in in (chat, room):
        await asked_in.say(matrix.user("ana"), "!login")
        assert "http://127.0.0.1:8321/login/" in str((await chat.expect("Sign in to the console")).raw)
    assert "/login/" not in str((await room.expect("for one person alone")).raw)
