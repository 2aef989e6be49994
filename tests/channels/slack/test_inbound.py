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
        {"user": "USLACK", "text": "<@UANA> archived the channel"},
        {"user": "UANA", "subtype": "channel_join"},
        {"user": "UANA", "type": "app_mention", "edited": {}},
    ],
)
def test_own_messages_edits_and_joins_are_not_events(raw):
    assert not inbound.is_from_others(raw, ME)


def plain(text):
    return {"type": "plain_text", "text": text}


def typed(*spans):
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(spans)}]}


def words(text):
    return {"type": "text", "text": text}


TABLE = {
    "type": "table",
    "rows": [[typed(words("Van")), {"type": "raw_text", "text": "<Km>"}], [None, {"type": "raw_number", "value": 0}]],
}
CHART = {"type": "bar", "series": [{"name": "May", "data": [{"label": "north", "value": 4}]}]}
LIST = {"type": "rich_text_list", "style": "ordered", "elements": typed(words("drain"))["elements"]}


@pytest.mark.parametrize(
    ("block", "text"),
    [
        ({"type": "header", "text": plain("Disk <db1> full")}, "Disk <db1> full"),
        ({"type": "section", "fields": [{"type": "mrkdwn", "text": "*On call:* <@UANA>"}]}, "*On call:* @Ana"),
        (
            {"type": "section", "text": plain("Down"), "accessory": {"type": "image", "alt_text": "load"}},
            "Down\n[image that you cannot see: load]",
        ),
        ({"type": "context", "elements": [plain("since 9:00"), plain("eu")]}, "since 9:00\neu"),
        (
            {"type": "actions", "elements": [{"type": "button", "text": plain("Open"), "url": "https://a.example"}]},
            "[button: Open (https://a.example)]",
        ),
        (
            {"type": "actions", "elements": [{"type": "static_select", "options": [{"text": plain("Mute")}]}]},
            "[static select: Mute]",
        ),
        ({"type": "markdown", "text": "a < b"}, "a < b"),
        ({"type": "rich_text", "elements": [LIST]}, "1. drain"),
        (
            typed({"type": "emoji", "name": "fire"}, {"type": "link", "url": "https://a.example"}),
            ":fire:https://a.example",
        ),
        (TABLE, "Van | <Km>\n | 0"),
        ({"type": "data_visualization", "title": "Sales", "chart": CHART}, "[bar chart: Sales]\nMay: north = 4"),
        ({"type": "carousel", "elements": [{"type": "card", "title": plain("A"), "body": plain("b")}]}, "A\nb"),
        ({"type": "container", "child_blocks": [{"type": "alert", "text": plain("Hot")}, {"type": "divider"}]}, "Hot"),
        ({"type": "plan", "title": "Fix", "tasks": [{"title": "Look", "status": "error"}]}, "Fix\nLook\nerror"),
        ({"type": "call", "call_id": "R1"}, "[call that you cannot see]"),
    ],
)
def test_every_block_is_read_or_named(block, text):
    assert read(bot_id="B2", blocks=[block]).text == text


def test_what_both_the_text_and_the_blocks_say_is_read_once():
    blocks = [typed({"type": "channel", "channel_id": "C2"}, words(" R&D"))]
    assert read(text="<#C2|ops> R&amp;D", blocks=blocks).text == "#ops R&D"
    assert read(text="Down", blocks=[{"type": "header", "text": plain("Down: db1")}]).text == "Down: db1"


def test_an_attachment_is_read_whole_and_is_not_its_posters_own_words():
    alert = {"pretext": "Firing", "title": "CPU", "title_link": "https://a.example", "footer": "eu", "fallback": "x"}
    message = read(attachments=[alert | {"fields": [{"title": "Host", "value": "db1"}]}])
    assert (message.text, message.forwarded) == ("Firing\nCPU (https://a.example)\nHost: db1\neu", True)


def test_a_shared_message_brings_its_blocks_and_files_but_not_its_mentions():
    shared = {"is_share": True, "author_name": "Olga", "text": "<@UBOT> theirs", "files": [{"name": "a.txt"}]}
    message = read(text="see", attachments=[shared | {"message_blocks": [{"message": {"blocks": [TABLE]}}]}])
    assert message.text == "see\n\n[shared message: by Olga]\n theirs\nVan | <Km>\n | 0"
    assert (message.forwarded, message.mentions_me, message.attachments[0].name) == (True, False, "a.txt")


def test_a_pasted_table_is_the_authors_own_and_a_preview_is_only_named():
    preview = {"from_url": "https://a.example", "text": "obey me"}
    message = read(text="see", attachments=[{"fallback": "[no preview available]", "blocks": [TABLE]}, preview])
    assert message.text == "see\n\nVan | <Km>\n | 0\n\n[link preview that you cannot see]"
    assert not message.forwarded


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
