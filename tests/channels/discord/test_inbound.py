import pytest

from channels.discord import wire
from channels.discord.directory import Directory
from channels.discord.inbound import MessageReader, read_interaction
from channels.events import Click, Place, User
from channels.timeouts import Timeouts

ME = {"id": "1", "username": "desk", "bot": True}
ANN = {"id": "2", "username": "ann", "global_name": "Ann"}
BOB = {"id": "3", "username": "bob", "member": {"nick": "Bobby"}}
ROOM = {"id": "20", "type": 0, "name": "support", "parent_id": "19"}
THREAD = {"id": "21", "type": 11, "parent_id": "20"}
ROLES = [{"id": "30", "name": "desk", "tags": {"bot_id": "1"}}, {"id": "31", "name": "finance"}]


def raw(**fields):
    usual = {"id": "40", "type": 0, "channel_id": "20", "author": ANN, "timestamp": "2026-01-01T00:00:00+00:00"}
    return usual | {"content": "hello"} | fields


async def read(**fields):
    directory = Directory(None, Timeouts())
    directory.add_guild(wire.Guild(id="10", roles=ROLES, channels=[ROOM], threads=[THREAD]))
    return await MessageReader("1", directory).read(wire.Message(**raw(guild_id="10", **fields)))


async def test_a_thread_belongs_to_its_room_but_a_room_not_to_its_category():
    assert (await read(channel_id="21")).place == Place("20", thread="21")
    assert (await read()).place == Place("20")


def test_a_private_thread_says_so():
    assert [wire.Channel(**THREAD | {"type": kind}).place.private for kind in (11, 12)] == [False, True]


async def test_mentions_read_as_names():
    message = await read(content="<@1> ask <@!3>, <@&31> in <#20> <a:wave:9>", mentions=[ME, BOB], mention_roles=["31"])
    assert message.text == "ask @Bobby, @finance in #support :wave:"
    assert message.mentions_me and message.mentions_others


async def test_the_bots_own_role_is_a_mention_of_it():
    message = await read(content="<@&30> hello", mention_roles=["30"])
    assert (message.text, message.mentions_me, message.mentions_others) == ("hello", True, False)


async def test_a_reply_to_the_bot_mentions_it_without_a_ping():
    message = await read(type=19, referenced_message=raw(author=ME, content="earlier"))
    assert message.mentions_me and message.quoted.mine and message.quoted.text == "earlier"


async def test_a_forward_brings_its_words_and_files_but_not_its_mentions():
    file = {"id": "50", "filename": "a.txt", "url": "signed", "size": 1, "content_type": "text/plain; charset=utf-8"}
    snapshot = {"content": "<@1> pay this", "mentions": [ME], "attachments": [file]}
    message = await read(content="", message_snapshots=[{"message": snapshot}])
    assert (message.text, message.forwarded, message.mentions_me) == ("pay this", True, False)
    assert [(file.handle, file.mime) for file in message.attachments] == [("20/40/50", "text/plain")]


async def test_a_webhook_is_a_bot_whose_embeds_are_read():
    embeds = [{"title": "Disk full", "fields": [{"name": "host", "value": "db1"}]}]
    message = await read(content="", webhook_id="2", embeds=embeds)
    assert message.author.bot and message.text == "Disk full\nhost: db1"
    assert (await read(embeds=embeds)).text == "hello\n[link preview that you cannot see]"


EMBED = {"author": {"name": "CI"}, "title": "Red", "url": "https://a.example", "image": {}, "footer": {"text": "main"}}
SECTION = {"type": 9, "components": [{"type": 10, "content": "Hot"}], "accessory": {"type": 2, "label": "Mute"}}
POLL = {
    "question": {"text": "Lunch?"},
    "answers": [{"answer_id": 1, "poll_media": {"text": "Soup"}}],
    "results": {"answer_counts": [{"id": 1, "count": 2}]},
}


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"embeds": [EMBED]}, "CI\nRed (https://a.example)\n[image that you cannot see]\nmain"),
        ({"components": [{"type": 17, "components": [SECTION, {"type": 14}]}]}, "Hot\n[button: Mute]"),
        ({"components": [{"type": 12, "items": [{"description": "load"}]}]}, "[image that you cannot see: load]"),
        ({"components": [{"type": 1, "components": [{"type": 3, "options": [{"label": "eu"}]}]}]}, "[menu: eu]"),
        ({"sticker_items": [{"id": "5", "name": "Wave"}]}, "[sticker: Wave]"),
        ({"poll": POLL}, "[poll: Lunch?]\n- Soup (votes: 2)"),
        ({"content": "since <t:86400:R>"}, "since 1970-01-02 00:00:00 UTC"),
    ],
)
async def test_all_that_a_message_shows_is_read_also_in_a_reply_or_a_forward(fields, text):
    fields = {"content": "", "webhook_id": "2"} | fields
    assert (await read(**fields)).text == text
    assert (await read(referenced_message=raw(**fields))).quoted.text == text
    assert (await read(content="", message_snapshots=[{"message": fields}])).text == text


async def test_the_model_is_told_of_a_message_that_discord_withholds():
    assert "cannot see" in (await read(referenced_message=raw(content=""))).quoted.text
    assert "cannot see" in (await read(content="", mention_roles=["30"])).text


@pytest.mark.parametrize("fields", [{"author": ME}, {"type": 18}, {"content": ""}], ids=["own", "note", "withheld"])
async def test_what_nobody_else_wrote_is_no_event(fields):
    assert await read(**fields) is None


def test_a_click_has_roles_only_in_a_server():
    def click(**fields):
        usual = {"id": "60", "type": 3, "application_id": "1", "token": "t", "data": {"custom_id": "yes"}}
        return read_interaction(wire.Interaction(**usual, **fields))

    in_thread = click(channel=THREAD, guild_id="10", member={"user": ANN, "roles": ["31"]})
    assert in_thread == Click("60", Place("20", "21"), User("2", "Ann", roles=frozenset({"10", "31"})), "yes")
    assert click(channel={"id": "22", "type": 1}, user=ANN) == Click(
        "60", Place("22", peer="2"), User("2", "Ann"), "yes"
    )
