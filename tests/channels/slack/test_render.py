import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from channels.content import Asked, Button, Card, Fact, File, Reply
from channels.markdown.plain import utf16_length
from channels.slack.render import PART_LIMIT, Part, render

ASKED = Asked(message="1.0", user="U1")


def elements(markdown):
    (part,) = render(Reply(markdown=markdown))
    return part.body[0]["elements"]


def leaves(nodes):
    for node in nodes:
        if "elements" in node:
            assert node["elements"], "Slack refuses an empty container"
            yield from leaves(node["elements"])
        else:
            yield node


def streamed(markdown):
    return render(Reply(markdown=markdown, unfinished=True, asked=ASKED))[-1].draft.markdown


def test_styles_nest_and_a_link_keeps_its_address():
    assert list(leaves(elements("**a *b* [c](https://example.org/x)**"))) == [
        {"type": "text", "text": "a ", "style": {"bold": True}},
        {"type": "text", "text": "b", "style": {"bold": True, "italic": True}},
        {"type": "text", "text": " ", "style": {"bold": True}},
        {"type": "link", "text": "c", "style": {"bold": True}, "url": "https://example.org/x"},
    ]


def test_paragraphs_have_a_blank_line_between_them():
    assert "".join(leaf["text"] for leaf in leaves(elements("one\n\ntwo"))) == "one\n\ntwo"


def test_numbering_resumes_after_a_nested_list():
    lists = elements("3. a\n   - b\n4. c")
    assert [(e["style"], e["indent"], e.get("offset")) for e in lists] == [
        ("ordered", 0, 2),
        ("bullet", 1, None),
        ("ordered", 0, 3),
    ]


def test_a_table_is_preformatted():
    (table,) = elements("| a | b |\n|---|---|\n| 1 | 2 |")
    assert table["type"] == "rich_text_preformatted"
    assert "1 | 2" in table["elements"][0]["text"]


def test_mentions_are_literal_in_blocks_and_escaped_in_the_fallback():
    (part,) = render(Reply(markdown="<!channel> & <@U1>"))
    assert "".join(leaf["text"] for leaf in leaves(part.body)) == "<!channel> & <@U1>"
    assert part.formatted()["text"] == part.unformatted()["text"] == "&lt;!channel&gt; &amp; &lt;@U1&gt;"


def test_buttons_go_on_the_last_part_and_survive_the_plain_form():
    card = Card(
        title="Refund",
        tone="waiting",
        status="Waiting",
        arguments=(Fact(name="note", value="word " * 1500),),
        buttons=(Button(label="Approve", value="a", style="primary"), Button(label="Edit", value="e")),
    )
    *earlier, last = render(card)
    assert earlier and not any(part.actions for part in earlier)
    for message in (last.formatted(), last.unformatted()):
        buttons = message["blocks"][-1]["elements"]
        assert [(button["value"], button.get("style")) for button in buttons] == [("a", "primary"), ("e", None)]


def test_empty_content_gives_no_message():
    assert render(Reply(markdown=" \n")) == []


def test_a_file_part_survives_json():
    (part,) = render(File(name="a.bin", data=b"\xff\x00"))
    assert Part.model_validate_json(part.model_dump_json()) == part


def test_only_the_growing_end_of_an_answer_is_streamed():
    growing = Reply(markdown="word " * 1000, unfinished=True, asked=ASKED)
    assert [bool(part.draft) for part in render(growing)] == [False, True]
    for change in ({"unfinished": False}, {"asked": None}, {"activity": "Searching"}):
        assert not any(part.draft for part in render(growing.model_copy(update=change)))


@pytest.mark.parametrize("wrap", ["{}", "`{}`", "```\n{}\n```"])
def test_streamed_text_holds_no_mention_or_address(wrap):
    text = streamed(wrap.format("<!here> <@U1> @here ![a](https://example.org/a.png) www.example.org"))
    assert not re.search(r"<[!@]|@here|://|example\.org", text)


@pytest.mark.parametrize(("start", "rest"), [("G", "ood. See a.b\n\nNext & last"), ("```\nx", " = a.b\ny = 2")])
def test_streamed_text_grows_at_its_end(start, rest):
    whole = streamed(start + rest)
    assert all(whole.startswith(streamed(start + rest[:end])) for end in range(len(rest)))


MARKUP = ["**", "*", "`", "\n```\n", "\n\n", "\n> ", "\n- ", "\n   1. ", "\n# ", "<!here>", "&" * 700, "🎉" * 900]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=25))
def test_any_markdown_gives_valid_parts_with_every_word_in_order(marks):
    parts = render(Reply(markdown="".join(f"{mark} w{index} " for index, mark in enumerate(marks))))
    shown = [leaf for part in parts for leaf in leaves(part.body)]
    assert all(leaf["text"] and leaf["type"] == "text" for leaf in shown)
    assert re.findall(r"w(\d+)", "".join(leaf["text"] for leaf in shown)) == [str(n) for n in range(len(marks))]
    for part in parts:
        assert 0 < utf16_length(part.text) <= PART_LIMIT and "<" not in part.text
        assert len(part.formatted()["text"].encode()) <= 4000
