import pytest
from aiogram import types

from channels.events import Attachment, Command, Message, Place, Quoted, Renumbered, User
from channels.telegram.inbound import OUTSIDER, read_click, read_message
from channels.telegram.updates import read_update

BOT = {"id": 7, "is_bot": True, "first_name": "Desk", "username": "desk_bot"}
ANA = {"id": 501, "is_bot": False, "first_name": "Ana"}
GROUP = {"id": -1002000000001, "type": "supergroup", "title": "Support"}
FORWARD = {"type": "hidden_user", "date": 1, "sender_user_name": "Somebody"}


def raw(text="hello", **fields):
    return {"message_id": 9, "date": 1, "chat": GROUP, "from": ANA, "text": text, **fields}


def read(text="hello", **fields):
    message = types.Message.model_validate(raw(text, **fields))
    return read_message(message, types.User(**BOT), lambda: ["new", "sum-up"])


def entity(kind, offset, length, **more):
    return [{"type": kind, "offset": offset, "length": length, **more}]


@pytest.mark.parametrize(
    ("typed", "entities", "text", "me", "others"),
    [
        ("mail ops@desk_bot.example", entity("email", 5, 20), "mail ops@desk_bot.example", False, False),
        ("@desk_bot2 hi", entity("mention", 0, 10), "@desk_bot2 hi", False, True),
        ("@Desk_Bot, hi", entity("mention", 0, 9), "hi", True, False),
        ("😀 @desk_bot", entity("mention", 3, 9), "😀", True, False),
        ("@desk_bot", entity("code", 0, 9), "@desk_bot", False, False),
        ("ask Ana", entity("text_mention", 4, 3, user=ANA), "ask @Ana", False, True),
        ("see this", entity("text_link", 4, 4, url="https://a.org"), "see this (https://a.org)", False, False),
        ("/new@other_bot", entity("bot_command", 0, 14), "/new@other_bot", False, True),
        ("/unknown@desk_bot x", entity("bot_command", 0, 17), "/unknown x", True, False),
    ],
)
def test_mentions_are_read_from_entities(typed, entities, text, me, others):
    message = read(typed, entities=entities)
    assert (message.text, message.mentions_me, message.mentions_others) == (text, me, others)


@pytest.mark.parametrize(
    ("typed", "name", "text"),
    [("/NEW@Desk_Bot", "new", ""), ("/start", "start", ""), ("/pair 12", "pair", "12"), ("/sum_up a", "sum-up", "a")],
)
def test_commands(typed, name, text):
    command = read(typed, entities=entity("bot_command", 0, len(typed.split()[0])))
    assert command == Command("9", Place("-1002000000001"), User("501", "Ana"), name, text)


def test_a_forwarded_command_is_only_text():
    message = read("/new", entities=entity("bot_command", 0, 4), forward_origin=FORWARD)
    assert isinstance(message, Message) and message.forwarded


def test_only_a_topic_is_a_thread_and_its_creation_is_no_quote():
    created = raw(None, forum_topic_created={"name": "Bills", "icon_color": 1}, **{"from": BOT})
    message = read(message_thread_id=55, is_topic_message=True, reply_to_message=created)
    assert (message.place.thread, message.quoted, message.mentions_me) == ("55", None, False)
    assert message.link == "https://t.me/c/2000000001/55/9"
    assert read(message_thread_id=55, reply_to_message=raw()).place.thread is None


@pytest.mark.parametrize("chat", [{"id": 501, "type": "private"}, {"id": -1005, "type": "group"}])
def test_other_chats_have_no_links(chat):
    assert read(chat=chat).link is None


def test_a_quoted_forward_is_not_the_forwarders_own():
    assert read(reply_to_message=raw("pay me", forward_origin=FORWARD)).quoted == Quoted(OUTSIDER, "pay me")


def test_an_anonymous_admin_is_the_chat_and_not_the_placeholder():
    assert read(sender_chat=GROUP).author == User("-1002000000001", "Support")


def test_both_signs_of_a_migration():
    old = {"id": -5, "type": "group"}
    expected = Renumbered("-5", "-1002000000001")
    assert read(None, chat=old, migrate_to_chat_id=GROUP["id"]) == read(None, migrate_from_chat_id=-5) == expected


def test_the_largest_photo_is_taken_with_its_caption():
    sizes = [{"file_id": f"f{n}", "file_unique_id": "u", "width": n, "height": n, "file_size": n} for n in (90, 800)]
    message = read(None, photo=sizes, caption="look")
    assert (message.text, message.attachments) == ("look", (Attachment("f800", "photo.jpg", "image/jpeg", 800),))


def test_a_rich_message_is_read_as_text():
    blocks = [{"type": "paragraph", "text": ["a ", {"type": "bold", "text": "b"}]}, {"type": "paragraph", "text": "c"}]
    assert read(None, rich_message={"blocks": blocks}).text == "a b\nc"


SPOT = {"latitude": 1.5, "longitude": 2.5}
FILE = {"file_id": "f", "file_unique_id": "u", "width": 1, "height": 1}
STICKER = FILE | {"type": "regular", "is_animated": False, "is_video": False, "emoji": "👍"}
POLL = {
    **dict.fromkeys(("is_closed", "is_anonymous", "allows_multiple_answers", "allows_revoting", "members_only"), False),
    "id": "1",
    "type": "regular",
    "question": "Lunch?",
    "total_voter_count": 2,
    "options": [{"persistent_id": "1", "text": "Soup", "voter_count": 2}],
}
TICKED = {"label": "1.", "has_checkbox": True, "is_checked": True, "blocks": [{"type": "paragraph", "text": "Mop"}]}


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"sticker": STICKER}, "[sticker: 👍]"),
        ({"location": SPOT}, "[location: latitude 1.5, longitude 2.5]"),
        (
            {"location": SPOT, "venue": {"location": SPOT, "title": "Depot", "address": "Quay 1"}},
            "[location: Depot, Quay 1, latitude 1.5, longitude 2.5]",
        ),
        ({"contact": {"first_name": "Bo", "phone_number": "+1555"}}, "[contact: Bo, +1555]"),
        ({"poll": POLL}, "[poll: Lunch?]\n- Soup (votes: 2)"),
        ({"checklist": {"title": "Close", "tasks": [{"id": 1, "text": "Mop"}]}}, "[checklist: Close]\n- [ ] Mop"),
        ({"dice": {"emoji": "🎲", "value": 4}}, "[dice: 🎲, 4]"),
        ({"story": {"chat": GROUP, "id": 1}}, "[story that you cannot see]"),
        ({"caption": "Hot", "reply_markup": {"inline_keyboard": [[{"text": "Mute"}]]}}, "Hot\n[button: Mute]"),
        ({"rich_message": {"blocks": [{"type": "list", "items": [TICKED]}]}}, "1. [x] Mop"),
        (
            {"rich_message": {"blocks": [{"type": "photo", "photo": [FILE], "caption": {"text": "Shelf"}}]}},
            "[photo that you cannot see]\nShelf",
        ),
    ],
)
def test_all_that_a_message_shows_is_read_also_in_a_reply(fields, text):
    assert read(None, **fields).text == text
    assert read(reply_to_message=raw(None, **fields)).quoted.text == text


def test_a_forward_names_its_source_and_a_reply_to_another_chat_says_what_is_missing():
    assert read(forward_origin=FORWARD).text == "[forwarded from: Somebody]\nhello"
    quoted = read(external_reply={"origin": FORWARD, "photo": [FILE]}).quoted
    assert quoted == Quoted(OUTSIDER, "[photo in another chat that you cannot see]")


def test_a_service_message_is_no_event():
    assert read(None, new_chat_members=[ANA]) is None


def test_a_click_on_a_deleted_message_keeps_its_chat():
    gone = {"chat": GROUP, "message_id": 9, "date": 0}
    query = {"id": "1", "from": ANA, "chat_instance": "c", "data": "yes", "message": gone}
    assert read_click(types.CallbackQuery.model_validate(query)).place == Place("-1002000000001")


def test_an_unreadable_update_is_logged_without_its_words(caplog):
    assert read_update({"update_id": 1, "message": {"text": "private words"}}) is None
    assert "message.message_id" in caplog.text and "private words" not in caplog.text
