import pytest

from channels.content import Asked, Button, Card, Fact, File, Mention, Reply
from channels.discord.markup import markup
from channels.discord.render import Part, render
from channels.markdown.tree import Code, CodeBlock, Heading, Link, List, Paragraph, Quote, Styled, Text


def line(*inlines):
    return Paragraph(inlines)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("**a** _b_ ~~c~~ ||d||", r"\*\*a\*\* \_b\_ \~\~c\~\~ \|\|d\|\|"),
        ("<@1> @everyone a@b", r"\<@1> \@everyone a@b"),
        ("[a](https://b.org/c_d)", r"\[a\](https\://b.org/c\_d)"),
        ("# a\n  - b\n> c\n-# d\n1. e\n1.5 f", "\\# a\n  \\- b\n\\> c\n\\-# d\n1\\. e\n1.5 f"),
        ("note: :tada: \\", r"note: \:tada: \\"),
    ],
)
def test_text_is_never_markup(text, written):
    assert markup((line(Text(text)),)) == written


def test_a_backtick_cannot_end_inline_code():
    assert markup((line(Code("`a`**b**")),)) == r"\``a`\``**b**`"


def test_a_fence_cannot_end_a_code_block():
    written = markup((CodeBlock("a\n````\n@everyone", "py\n```"),))
    assert written.count("```") == 2
    assert written.replace("\u200b", "") == "```\na\n````\n@everyone\n```"


def test_code_in_a_list_or_quote_gains_no_prefix():
    code = CodeBlock("a\nb")
    assert markup((Quote((List(((line(Text("x")), code),)),)),)) == "> - x\n```\na\nb\n```"


def test_marks_touch_their_words_and_not_each_other():
    bold, italic = Styled("bold", (Text(" a"),)), Styled("italic", (Text("b "),))
    assert markup((line(bold, italic),)) == " **a**\u200b*b* "


def test_a_heading_deeper_than_discords_is_bold():
    assert markup((Heading(3, (Text("a"),)), Heading(4, (Text("b"),)))) == "### a\n\n**b**"


@pytest.mark.parametrize(
    ("url", "label", "written"),
    [
        ("https://a.org/b_(c)>", "guide", "[guide](<https://a.org/b_%28c%29%3E>)"),
        ("https://a.org/b_c", "https://a.org/b_c", "<https://a.org/b_c>"),
        ("https://a.org", "https://bank.org", r"https\://bank.org (<https://a.org>)"),
        ("mailto:a@b.org", "write", "write (<mailto:a@b.org>)"),
    ],
)
def test_a_link_is_masked_where_discord_allows(url, label, written):
    assert markup((line(Link(url, (Text(label),))),)) == written


def test_parts_fit_once_escaped_and_only_the_first_is_a_reply():
    parts = render(Reply(markdown="a_b " * 1000, asked=Asked(message="7", user="1")))
    assert max(len(part.text) for part in parts) <= 2000
    assert sum(part.text.count(r"a\_b") for part in parts) == 1000
    assert [part.reply_to for part in parts] == ["7", None, None]


def test_a_sixth_button_starts_a_row():
    buttons = tuple(Button(label="Go", value=str(number)) for number in range(6))
    (part,) = render(Card(title="Refund", tone="waiting", status="Waiting", buttons=buttons))
    assert [len(row["components"]) for row in part.payload()["components"]] == [5, 1]


def test_a_file_survives_json():
    (part,) = render(File(name="a.bin", data=b"\xff\x00"))
    assert Part.model_validate_json(part.model_dump_json()) == part


def test_only_the_first_part_of_a_long_card_may_mention_and_only_whom_it_names():
    mentions = (Mention(id="11", name="ravi"), Mention(id="22", name="leads", role=True))
    arguments = (Fact(name="text", value="<@33> " * 900),)
    first, *others = render(Card(title="Note", tone="waiting", status="Open", arguments=arguments, mentions=mentions))
    assert first.text.startswith("<@11> <@&22>\n") and all(len(part.text) <= 2000 for part in (first, *others))
    nobody = {"parse": [], "replied_user": False}
    assert first.payload()["allowed_mentions"] == nobody | {"users": ["11"], "roles": ["22"]}
    assert others and all(part.payload()["allowed_mentions"] == nobody for part in others)
