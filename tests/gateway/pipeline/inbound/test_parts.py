"""An album, and a paste that the client splits, are one message each."""

import pytest

from channels.telegram.inbound import LONGEST_TEXT
from gateway.pipeline.inbound.parts import QUIET
from gateway.storage.db.tables import MessagePart, TurnRow
from tests.fakes import File, Message


@pytest.fixture
async def room(site):
    desk = await site.desk("telegram")
    await site.start()
    return desk.room


async def send_part(room, number, caption="", album="7", name="ana"):
    telegram = room.platform
    message = Message(room, telegram.next_message_id(room), telegram.user(name))
    file = telegram.media_json("document", File(f"{number}.txt", f"page {number}.".encode()))
    room.add(message).raw = telegram.envelope(message) | file | {"media_group_id": album}
    if caption:
        mention = {"type": "mention", "offset": 0, "length": len(bot := telegram.mention(telegram.bot))}
        message.raw |= {"caption": f"{bot} {caption}", "caption_entities": [mention]}
    telegram.updates.push("message", message.raw, message.acknowledge)
    return await message.until(lambda _: message.acked_in is not None)


async def wait_out(site):
    await site.advance(QUIET)
    await site.until(lambda: not site.rows(MessagePart))


@pytest.mark.parametrize("crashes", [False, True])
async def test_a_full_album_is_one_turn_wherever_its_caption_is(site, room, crashes):
    script = site.director.script()
    for number in range(10):
        script.message = await send_part(room, number, script.tag * (number == 6))
        if crashes and number == 2:
            await site.crash()
            site.clock.advance(600)
            await site.start()
    await wait_out(site)
    await script.answered()
    assert all(f"page {number}." in script.requests[0].transcript for number in range(10))

    room.platform.redeliver(script.message)
    await (await site.ask(room, "ben")).answered()
    assert len(site.rows(TurnRow)) == 2 and not site.rows(MessagePart)


async def test_an_album_for_nobody_leaves_nothing_behind_and_holds_up_nobody(site, room):
    await send_part(room, 1)
    await (await site.ask(room, "ben")).answered()
    await wait_out(site)
    assert len(site.rows(TurnRow)) == 1


async def test_the_authors_next_message_ends_the_wait_and_keeps_its_place(site, room):
    await send_part(room, 1, "first")
    await send_part(room, 2, "second", album="8")
    await (await site.ask(room, "ana", text="third")).answered()
    rows = sorted(site.rows(TurnRow), key=lambda row: row.position)
    assert [(row.turn.request.split()[0], len(row.origin.attachments)) for row in rows] == [
        ("first", 1),
        ("second", 1),
        ("third", 0),
    ]


@pytest.mark.parametrize(("length", "between"), [(LONGEST_TEXT, ""), (LONGEST_TEXT - 90, "\n")])
async def test_a_paste_is_joined_as_it_was_cut_and_its_last_piece_ends_the_wait(site, room, length, between):
    script, ana = site.director.script(), room.platform.user("ana")
    for letter in "ab":
        await room.say(ana, letter * length)
    script.message = await room.say(ana, f"c {script.tag} {room.platform.mention(room.platform.bot)}")
    await script.answered()
    assert [row.turn.request for row in site.rows(TurnRow)] == [
        between.join(["a" * length, "b" * length, f"c {script.tag}"])
    ]

    room.platform.redeliver(script.message)
    await (await site.ask(room, "ben")).answered()
    assert len(site.rows(TurnRow)) == 2


async def test_a_long_message_with_no_sequel_is_answered_after_a_moment(site, room):
    script = await site.ask(room, "ana", text="a" * 4000)
    await script.message.until(lambda message: message.acked_in is not None)
    await wait_out(site)
    await script.answered()


@pytest.mark.parametrize("missed", [0, 1, 2])
async def test_slack_s_pieces_are_answered_once_under_the_first_however_many_an_outage_hid(site, missed):
    desk, script = await site.desk("slack"), site.director.script()
    await site.start()
    pieces = []
    for number, text in enumerate(("a" * 3900, script.tag)):
        if number == 2 - missed:
            await site.crash()
        pieces.append(await desk.room.say(desk.platform.user("ana"), text, mention=number == 0))
        if site.service:
            await pieces[-1].until(lambda message: message.acked_in is not None)
    if missed:
        await site.start()
    script.message = pieces[0]
    assert (await script.answered()).thread == pieces[0].id
    await site.restart()
    await site.flush(script)
    assert sorted(site.rows(TurnRow), key=lambda row: row.position)[0].turn.request == f"{'a' * 3900}\n{script.tag}"
    assert len(site.rows(TurnRow)) == 2


async def test_a_reply_does_not_overtake_the_long_message_that_began_its_thread(site):
    desk = await site.desk("slack")
    await site.start()
    first = await site.ask(desk.room, "ana", text="a" * 3900)
    await (await site.follow(first, "ben", mention=False)).answered()
    assert first.answers
