import pytest

from channels.events import Place, Prompt
from channels.slack import inbound, interactions
from channels.slack.api import Identity
from channels.slack.directory import Profile

ME = Identity(user="UBOT", bot="BBOT", team="T1", url="https://acme.slack.com/")
PROFILES = {"UANA": Profile("Ana", "T1"), "UOUT": Profile("Olga", "T2")}


def read(channel="C1", **fields):
    return inbound.read({"type": "message", "user": "UANA", "ts": "17.000200", **fields}, channel, ME, PROFILES)


@pytest.mark.parametrize(
    ("channel", "fields", "place"),
    [
        ("C1", {}, Place("C1", "17.000200")),
        ("C1", {"thread_ts": "16.0"}, Place("C1", "16.0")),
        ("D1", {}, Place("D1", None, "UANA")),
        ("D1", {"thread_ts": "17.000200"}, Place("D1", None, "UANA")),
        ("D1", {"thread_ts": "16.0"}, Place("D1", "16.0", "UANA")),
    ],
)
def test_where_the_answer_belongs(channel, fields, place):
    assert read(channel, **fields).place == place


def test_text_is_as_people_read_it():
    message = read(text="<@UBOT> ask <@UOUT> in <#C2|ops> <!here>: &lt;@UBOT&gt; &amp;lt; <https://a.example|docs>")
    assert message.text == "ask @Olga in #ops @here: <@UBOT> &lt; docs (https://a.example)"
    assert message.mentions_me and message.mentions_others


def test_a_typed_look_alike_is_no_mention():
    assert not read(text="&lt;@UBOT&gt; <@UBOT2>").mentions_me


def test_a_reply_under_the_bots_message_is_for_it_unless_it_names_another():
    assert read(thread_ts="16.0", parent_user_id="UBOT", text="why?").mentions_me
    assert not read(thread_ts="16.0", parent_user_id="UBOT", text="<@UOUT> look").mentions_me


@pytest.mark.parametrize(
    ("fields", "member"),
    [
        ({}, True),
        ({"user": "UOUT", "team": "T1"}, False),
        ({"user": "UNEW", "team": "T1"}, False),
        ({"user": "UNEW", "team": "T1", "user_team": "T2"}, False),
        ({"user": "UNEW"}, False),
        ({"bot_id": "B2"}, False),
    ],
)
def test_only_people_of_the_workspace_are_members(fields, member):
    assert read(**fields).author.member is member


@pytest.mark.parametrize(
    "raw",
    [
        {"user": "UBOT"},
        {"bot_id": "BBOT", "subtype": "bot_message"},
        {"subtype": "message_changed"},
        {"user": "UANA", "subtype": "channel_join"},
        {"user": "UANA", "type": "app_mention", "edited": {}},
    ],
)
def test_own_messages_edits_and_joins_are_not_events(raw):
    assert not inbound.is_from_others(raw, ME)


def test_a_forward_is_marked_and_a_preview_is_left_out():
    message = read(text="see", attachments=[{"is_share": True, "text": "theirs"}, {"text": "a preview"}])
    assert (message.text, message.forwarded) == ("see\n\ntheirs", True)


def test_a_link_to_a_reply_opens_its_thread():
    assert read(thread_ts="16.0").link == "https://acme.slack.com/archives/C1/p17000200?thread_ts=16.0&cid=C1"


@pytest.mark.parametrize(
    ("typed", "name", "text"),
    [("NEW a  &amp; b", "new", "a  & b"), ("", "help", ""), ("nope x", "help", ""), ("pair 12", "pair", "12")],
)
def test_the_slash_commands_first_word_is_the_command(typed, name, text):
    payload = {"text": typed, "user_id": "UANA", "channel_id": "C1", "team_id": "T1", "trigger_id": "1"}
    command = interactions.read_command(payload, ME, {"new", "help"})
    assert (command.name, command.text, command.place) == (name, text, Place("C1"))


def test_a_modal_brings_back_its_value_and_place():
    place = Place("D1", "16.0", "UANA")
    view = interactions.modal(Prompt("A title that is much too long", "Note", "edit:7", "x" * 3001), place)
    (block,) = view["blocks"]
    assert len(view["title"]["text"]) == 24 and "initial_value" not in block["element"]

    state = {"values": {block["block_id"]: {block["element"]["action_id"]: {"value": "typed"}}}}
    submission = interactions.read_submission({"user": {"id": "UANA"}, "view": view | {"id": "V1", "state": state}}, ME)
    assert (submission.place, submission.value, submission.text) == (place, "edit:7", "typed")
