import pytest

from channels.content import Button, Card, Fact, File, Reply
from channels.markdown.plain import utf16_length
from channels.telegram.answers import alert_text
from channels.telegram.render import Entity, Part, render

JOINER = "\u2060"


def only(markdown, **fields):
    (part,) = render(Reply(markdown=markdown, **fields))
    return part


def test_entities_count_utf16_units():
    part = only("😀 **b** [c](https://a.org)\n\n```py\nx\n```")
    assert part.text == "😀 b c\n\nx"
    assert part.entities == (
        Entity("bold", 3, 1),
        Entity("text_link", 5, 1, "https://a.org"),
        Entity("pre", 8, 1, language="py"),
    )


def test_lists_indent_quotes_do_not_nest_and_tables_are_preformatted():
    assert only("3. a\n   - b\n4. c").text == "3. a\n    • b\n4. c"
    assert [entity.type for entity in only("> a\n> > b\n\nx|y\n-|-\n1|2").entities] == ["blockquote", "pre"]


@pytest.mark.parametrize(
    "markdown", ["@ana", "@**ana**", "é@ana", "run /stop", "[@ana](https://a.org)", "https://@ana"]
)
def test_names_and_commands_are_broken_up(markdown):
    text = only(markdown).text
    assert f"@{JOINER}ana" in text or f"/{JOINER}stop" in text


@pytest.mark.parametrize("markdown", ["https://a.org/@ana?x=/y", "ana@example.org", "/usr/bin and/or", "`@ana /stop`"])
def test_addresses_paths_and_code_are_left_alone(markdown):
    assert only(markdown).text == markdown.strip("`")


@pytest.mark.parametrize(("url", "shown"), [("mailto:a@b.org", "a@b.org"), ("http://intranet/", "http://intranet/")])
def test_a_link_that_telegram_would_refuse_is_spelled_out(url, shown):
    part = only(f"[here]({url})")
    assert (part.text.replace(JOINER, ""), part.entities) == (f"here ({shown})", ())


def test_the_plain_text_keeps_links_and_leaves_code_inert():
    plain = only("[a](https://a.org) https://b.org `@ana`", links=frozenset({"https://a.org"})).plain
    assert plain == f"a (https://a.org) https:{JOINER}//b.{JOINER}org @{JOINER}ana"


def test_no_part_has_more_entities_than_take_effect():
    assert [len(part.entities) for part in render(Reply(markdown="**a** " * 250))] == [100, 100, 50]


def test_the_plain_text_fits_too():
    parts = render(Reply(markdown=f"[😀](https://a.org/{'x' * 200}) " * 60))
    assert max(utf16_length(part.plain) for part in parts) <= 4096
    assert "".join(part.text for part in parts).count("😀") == 60


def test_buttons_follow_the_whole_of_a_long_card():
    buttons = (Button(label="Approve", value="yes"),)
    facts = (Fact(name="sql", value="x" * 6000),)
    *first, last = render(Card(title="Run", tone="waiting", status="Waiting", arguments=facts, buttons=buttons))
    assert last.buttons == buttons and not any(part.buttons for part in first)
    assert sum(part.text.count("x") for part in (*first, last)) == 6000


def test_parts_survive_the_outbox():
    for part in (only("**a**"), *render(File(name="a.bin", data=b"\xff\0"))):
        assert Part.model_validate_json(part.model_dump_json()) == part


def test_an_empty_file_is_named_instead_of_sent():
    assert [(part.text, part.file) for part in render(File(name="a.csv", data=b""))] == [
        ("a.csv is an empty file.", None)
    ]


def test_an_alert_is_cut_between_characters():
    assert alert_text("**" + "😀" * 150 + "**") == "😀" * 99 + "…"
