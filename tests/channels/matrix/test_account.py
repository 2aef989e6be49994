"""The adapter against Synapse: joining, encryption, outages and limits."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from channels import platforms
from channels.conformance.account import Account
from channels.conformance.suite import CARD
from channels.content import File, Reply
from channels.events import Click, Message, Notice, Place, Renumbered
from channels.failures import Refused, Unauthorized, Unavailable
from channels.notes import CURSOR
from tests import fakes
from tests.synapse.people import written

pytestmark = pytest.mark.synapse

MATRIX = platforms.find("matrix")


def own_keys(login):
    return login.call("POST", "keys", "query", body={"device_keys": {login.id: []}})


def sent_by(login, room, type="m.room.message"):
    return [event for event in login.events(room) if (event["sender"], event["type"]) == (login.id, type)]


async def test_an_encrypted_direct_chat_carries_text_and_files_across_restarts(matrix, bot):
    await bot.listen()
    chat = await matrix.open_dm("ana", encrypted=True)
    ana, place = matrix.people[chat.peer], Place(chat.id, peer=chat.peer.id)
    await chat.say(chat.peer, "look", attachment=fakes.File("a.txt", b"from Ana"))  # maybe before the bot has joined
    message = await bot.host.next(Message)
    assert (message.place, message.text, message.author.name) == (place, "look", "Ana")
    assert await bot.adapter.download(message.attachments[0], 100) == b"from Ana"
    with pytest.raises(Refused, match="larger"):
        await bot.adapter.download(message.attachments[0], 3)

    (draft,) = await bot.post(place, Reply(markdown="One", unfinished=True))
    await bot.revise(place, draft, Reply(markdown="One **two** @room"))
    answer = await chat.expect("One two")
    await bot.post(place, File(name="b.csv", data=b"from Sam"))
    assert await ana.download((await chat.expect("b.csv")).raw) == b"from Sam"
    await bot.adapter.show_working(place, message.id)

    await bot.close()
    await chat.say(chat.peer, "while you were away", reply_to=answer)
    await bot.restart()
    later = await bot.host.next(Message)
    assert (later.text, later.quoted.text, later.quoted.mine) == ("while you were away", "One two @room", True)
    await bot.post(place, Reply(markdown="€" * 6000))
    await chat.expect("€€€")

    assert "m.room.message" not in {event["type"] for event in ana.login.events(chat.id)}
    keys = own_keys(matrix.account)
    (device,) = keys["device_keys"][matrix.bot.id].values()
    assert keys["self_signing_keys"][matrix.bot.id]["keys"].keys() < device["signatures"][matrix.bot.id].keys()


async def test_a_room_gets_a_new_key_when_someone_leaves_and_a_late_key_opens_its_message(matrix, bot):
    await bot.listen()
    room = await matrix.open_room("secrets", "ana", "bo", encrypted=True)
    await matrix.joined(room)
    ana, bo = (matrix.people[matrix.user(name)] for name in ("ana", "bo"))
    await bot.post(Place(room.id), Reply(markdown="for both"))
    bo.login.call("POST", "rooms", room.id, "leave", body={})

    really_send, held = ana.client.send, []

    async def hold_keys(method, path, data=None, *rest):
        if "/sendToDevice/" in path:
            held.append((method, path, data, *rest))
            path, data = f"{path.partition('?')[0]}-empty", '{"messages": {}}'
        return await really_send(method, path, data, *rest)

    ana.client.send = hold_keys
    await room.say(matrix.user("ana"), "locked")
    ana.login.send(room.id, written("plain"))
    assert (await bot.host.next(Message)).text == "plain"
    for request in held:
        (await really_send(*request)).release()
    assert (await bot.host.next(Message)).text == "locked"

    await bot.post(Place(room.id), Reply(markdown="for Ana"))
    await room.expect("for Ana")
    first, second = sent_by(matrix.account, room.id, "m.room.encrypted")
    assert first["content"]["session_id"] != second["content"]["session_id"]


async def test_it_joins_only_named_rooms_and_answers_nothing_from_before_its_invitation(synapse, matrix, bot):
    ana = synapse.register("ana")
    name = matrix.bot.id[1:].partition(":")[0]
    bot.host.rooms = [alias := f"#{name}:localhost"]
    other, named = ana.create_room(matrix.account), ana.create_room(room_alias_name=name, preset="public_chat")
    ana.send(named, written("before"))
    ana.call("POST", "rooms", named, "invite", body={"user_id": matrix.bot.id})
    starter = ana.send(named, written("after"))
    await bot.listen()
    assert await bot.host.next(Renumbered) == Renumbered(alias, named)
    assert (await bot.host.next(Message)).text == "after"
    assert matrix.account.rooms() == [named]

    asked = ana.send(named, written("and this?", mention=matrix.bot.id, thread=starter))
    message = await bot.host.next(Message)
    assert (message.place, message.quoted) == (Place(named, starter), None)
    assert [each.text for each in await bot.adapter.thread_above(Place(alias, starter), asked, 5)] == ["after"]
    since = datetime.now(UTC) - timedelta(hours=1)
    assert [each async for each in bot.adapter.history(message.place, since)] == [message]
    assert [each.text async for each in bot.adapter.history(Place(named), since)] == ["before", "after"]
    assert (await bot.adapter.active_threads(Place(named), since)).threads == [message.place]
    assert [await bot.adapter.is_member(named, user) for user in (ana.id, "@nobody:localhost")] == [True, False]
    assert await bot.adapter.is_guest("@ana:elsewhere.example") and not await bot.adapter.is_shared(named)
    await bot.post(message.place, Reply(markdown="in the thread"))
    assert sent_by(matrix.account, named)[0]["content"]["m.relates_to"]["event_id"] == starter
    assert await bot.adapter.is_public(alias) and await bot.adapter.room_name(named) == alias
    findings = [await bot.adapter.examine_place(Place(id), True) for id in (alias, other, "#none:localhost")]
    assert [finding.status for finding in findings] == ["ok", "failed", "failed"]

    bot.host.rooms = [other]
    await bot.restart()
    ana.send(other, written("now it is named"))
    assert (await bot.host.next(Message)).text == "now it is named"
    assert not await bot.adapter.is_public(other)


async def test_a_gap_is_filled_and_the_cursor_waits_for_the_store(synapse, matrix, bot, monkeypatch):
    monkeypatch.setattr("channels.matrix.sync.TIMELINE", 2)
    monkeypatch.setattr("channels.matrix.api.PAGE", 3)
    ana = synapse.register("ana")
    matrix.account.join(room := ana.create_room(matrix.account))
    await bot.listen()
    (card,) = await bot.post(Place(room), CARD.model_copy(update={"buttons": CARD.buttons[:1]}))
    await bot.close()
    ana.react(room, card, "1\u20e3")
    for number in range(8):
        ana.send(room, written(str(number)))
    failures = [Unavailable("the database is down")]

    async def store(event):
        if failures and getattr(event, "text", "") == "5":
            raise failures.pop()

    bot.host.store = store
    await bot.restart()
    assert (await bot.host.next(Click)).value == CARD.buttons[0].value
    assert [(await bot.host.next(Message)).text for _ in range(8)] == list("01234567")
    assert bot.host.outages == ["the database is down"]


async def test_it_outlives_a_restart_of_the_server_and_a_new_login_without_a_double(synapse, matrix, bot):
    await bot.listen()
    chat = await matrix.open_dm("ana", encrypted=True)
    await matrix.joined(chat)
    began, place, (part,) = datetime.now(UTC), Place(chat.id), bot.adapter.render(Reply(markdown="once"))
    sent = await bot.adapter.send(place, part, "key1")
    await chat.expect("once")

    synapse.kill()
    try:
        with pytest.raises(Unavailable):
            await bot.adapter.send(place, part, "key1")
        await bot.close()  # or it would spin, since the cases' account retries without a pause
    finally:
        await asyncio.to_thread(synapse.start)
    await bot.restart()
    assert await bot.adapter.send(place, part, "key1") == sent
    await chat.say(chat.peer, "still there?")
    assert (await bot.host.next(Message)).text == "still there?"

    matrix.account.call("POST", "logout", "all", body={})
    await bot.restart()
    assert await bot.adapter.send(place, part, "key1", began) == sent
    await bot.post(place, Reply(markdown="from a new device"))
    await chat.expect("from a new device")
    assert [message.text for message in chat.replies] == ["once", "from a new device"]


async def test_synapses_own_rate_limit_interrupts_a_card_and_doubles_nothing(synapse):
    sam = synapse.register("sam", limited=True)
    place, account = Place(sam.create_room()), Account(MATRIX, {"homeserver": synapse.url, "token": sam.token})
    began, (card,) = datetime.now(UTC), account.adapter.render(CARD)
    usual = account.adapter.chat_rate(place)
    try:
        for number in range(7):
            await account.post(place, Reply(markdown=f"number {number}"))
        with pytest.raises(Unavailable, match="rate limit") as limited:
            await account.adapter.send(place, card, "card")
        assert 0 < limited.value.retry_after <= 5
        assert account.adapter.chat_rate(place) != usual
        synapse.lift_limit(sam)
        await account.adapter.send(place, card, "card", began)
    finally:
        await account.close()
    assert len(sent_by(sam, place.channel)) == 8
    reactions = sent_by(sam, place.channel, "m.reaction")
    assert [event["content"]["m.relates_to"]["key"] for event in reactions] == card.menu.signs


async def test_keys_from_a_backup_work_with_an_old_friend_and_a_new_one(matrix, bot):
    await bot.listen()
    old = await matrix.open_dm("ana", encrypted=True)

    async def converse(chat, text):
        matrix.people[chat.peer].client.invalidate_outbound_session(chat.id)  # so that a key has to be sent
        await chat.say(chat.peer, text)
        assert (await bot.host.next(Message)).text == text
        await bot.post(Place(chat.id), Reply(markdown=f"re: {text}"))
        await chat.expect(f"re: {text}")

    await converse(old, "before the backup")
    backup = {key: note for key, note in bot.notes.kept.items() if key != CURSOR}
    await bot.restart()
    await converse(old, "after the backup")
    await bot.close()
    bot.notes.kept = backup
    await bot.restart()
    await bot.post(Place(old.id), Reply(markdown="restored"))
    await old.expect("restored")
    await converse(old, "after the restore")
    await converse(await matrix.open_dm("bo", encrypted=True), "a first word")


async def test_another_programs_keys_are_left_alone_unless_asked(synapse, matrix, bot):
    await bot.listen()
    identity, room = own_keys(matrix.account)["master_keys"], matrix.account.create_room(encrypted=True)
    (session,) = (note for key, note in bot.notes.kept.items() if key.startswith("session "))
    token = session.rpartition('"access_token":"')[2].rstrip('"}')
    borrower = Account(MATRIX, {"homeserver": synapse.url, "token": token})
    second, resetting = (Account(MATRIX, matrix.settings | more) for more in ({}, {"reset_cross_signing": "true"}))
    try:
        with pytest.raises(Unauthorized, match="fresh login"):
            await borrower.post(Place(room), Reply(markdown="secret"))
        await second.listen()
        assert own_keys(matrix.account)["master_keys"] == identity
        await resetting.listen()
        assert own_keys(matrix.account)["master_keys"] != identity
    finally:
        for account in (borrower, second, resetting):
            await account.close()


async def test_private_notices_and_news_of_a_lost_key_go_to_the_direct_chat(matrix, bot):
    bot.adapter.timeouts.matrix_key = -1
    await bot.listen()
    room, chat = await matrix.open_room("team", "ana"), await matrix.open_dm("ana", encrypted=True)
    await matrix.joined(room, chat)
    keyless = {"algorithm": "m.megolm.v1.aes-sha2", "session_id": "unknown", "ciphertext": "AAAA"}
    matrix.people[chat.peer].login.send(chat.id, keyless, "m.room.encrypted")
    bot.host.response = Notice("Three wait for you.", in_public="Nothing waits here.")
    await room.say(chat.peer, "/HELP")
    await chat.expect("Three wait")
    await chat.expect("could not decrypt")
    assert "Three" not in (await room.expect("Nothing waits")).text


async def test_a_wrong_password_or_address_names_the_setting(synapse, matrix):
    for wrong, cause in (({"password": "Wr0ng"}, "`password`"), ({"homeserver": f"{synapse.url}/no"}, "`homeserver`")):
        account = Account(MATRIX, matrix.settings | wrong)
        with pytest.raises((Unauthorized, Unavailable), match=cause):
            await account.adapter.examine()
        await account.close()
