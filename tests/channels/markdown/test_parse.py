import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from channels.markdown.literal import code, escape
from channels.markdown.parse import addresses, parse
from channels.markdown.plain import plain
from channels.markdown.runs import Target, flatten
from channels.markdown.tree import Code, CodeBlock, Divider, Heading, Link, List, Paragraph, Quote, Styled, Text

URL = "https://example.org/report"
MARKUP = st.lists(st.sampled_from([*"*_~`[]()<>!#&|\\-+=.:/1a \t\n", "&amp;", "    ", "```", "1. "])).map("".join)


def inlines(markdown, links=None):
    (paragraph,) = parse(markdown, links)
    return paragraph.children


def targets(markdown, links=None):
    return {mark.url for run in flatten(inlines(markdown, links)) for mark in run.marks if isinstance(mark, Target)}


def test_blocks():
    one = (Paragraph((Text("one"),)),)
    assert parse("## Title\n\n> one\n\n3. one\n\n---\n\n- one\n\n```py\nx = 1\n```") == (
        Heading(2, (Text("Title"),)),
        Quote(one),
        List((one,), 3),
        Divider(),
        List((one,)),
        CodeBlock("x = 1", "py"),
    )


def test_styles_nest_and_line_breaks_stay():
    assert inlines("**a *b***\n~~c~~ `d`") == (
        Styled("bold", (Text("a "), Styled("italic", (Text("b"),)))),
        Text("\n"),
        Styled("strike", (Text("c"),)),
        Text(" "),
        Code("d"),
    )


def test_a_table_lines_up():
    assert plain(parse("a | b\n-|-\n日本 | 2")) == "a    | b\n-----+--\n日本 | 2"


def test_html_is_text_and_an_image_is_a_link():
    assert inlines(f"<b>x</b> ![chart]({URL})") == (Text("<b>x</b> "), Link(URL, (Text("chart"),)))


@pytest.mark.parametrize("form", ["{}", "**{}**", "**{}**: yes", "~~{}~~", "*{}*", "({}).", "<{}>", "[]({})"])
def test_a_link_points_at_exactly_its_address(form):
    assert targets(form.format(URL)) == targets(form.format(URL), frozenset({URL})) == {URL}


def test_file_names_are_not_links():
    assert inlines("file.py and README.md") == (Text("file.py and README.md"),)


@pytest.mark.parametrize("url", ["tg://user?id=1", "javascript:alert(1)", "/relative"])
def test_other_schemes_are_code(url):
    assert inlines(f"[Ana]({url})") == (Text("Ana ("), Code(url), Text(")"))


@pytest.mark.parametrize(
    "markdown",
    [
        f"{URL}?d=secret",
        "[here](https://other.example/secret)",
        "![](https://other.example/secret)",
        "www.secret.com",
        "example.org/secret",
        "secret**.**exam*ple*.com",
        "secret&#46;example.com",
        "10.0.0.1/secret",
        "secret@example.com",
        f"[secret.example.com]({URL})",
        f"[{URL}]({URL})?secret",
    ],
)
def test_an_address_that_nobody_gave_is_code(markdown):
    runs = list(flatten(inlines(markdown, frozenset({URL}))))
    assert targets(markdown, frozenset({URL})) <= {URL}
    assert [run.code for run in runs if "secret" in run.text] == [True]


def test_addresses_from_text_and_json_stay_clickable():
    urls = {"https://example.org/a_(b)", "https://example.org/é?x=1&y=2", "https://example.org/__init__.py"}
    prose = ",\n".join(sorted(urls)) + "."
    for source in (prose, json.dumps({"text": prose}), json.dumps(sorted(urls), separators=",:").replace("/", "\\/")):
        assert inlines(prose, addresses(source)) == inlines(prose)
    assert targets(prose) == urls


@pytest.mark.parametrize(
    "markdown",
    [
        ">" * 3000 + " first\n\nlast",
        "- " * 3000 + "first\n\nlast",
        "*a " * 3000 + "first" + " a*" * 3000 + " last",
        "[" * 3000 + "first" + "]" * 3000 + " last",
        "![" * 300 + "first" + "](x)" * 300 + " last",
        "a | b\n-|-\n1 | 2 | first | last",
        "[first]: last",
        f'[first]({URL} "last")',
        "```first thing\nlast\n```",
    ],
    ids=range(9),
)
def test_no_text_is_lost(markdown):
    assert re.findall("first|last", plain(parse(markdown))) == ["first", "last"]


@settings(derandomize=True, deadline=None)
@given(MARKUP)
def test_escaped_text_reads_the_same(text):
    document = parse(escape(text))
    assert all(isinstance(block, Paragraph) for block in document)
    assert re.findall(".+", plain(document)) == re.findall(".+", text)


@settings(derandomize=True, deadline=None)
@given(MARKUP.filter(str.strip))
def test_code_holds_anything(text):
    assert inlines(code(text)) == (Code(" ".join(text.splitlines())),)


def test_the_parser_loads_only_when_needed():
    script = "import sys, channels.content; sys.exit('markdown_it' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("before", "mark", "inside", "after"),
    [
        ("", "**", "注意：", "请先付款"),
        ("これは", "**", "「重要」", "です"),
        ("", "**", "가격(원)", "은"),
        ("请看", "**", "“报告”", "一文"),
        ("", "**", "版本：", "v2"),
        ("", "*", "注意。", "然后"),
        ("", "~~", "旧价。", "新价"),
    ],
)
def test_emphasis_needs_no_spaces_in_chinese_japanese_or_korean(before, mark, inside, after):
    style = {"**": "bold", "*": "italic", "~~": "strike"}[mark]
    expected = (*[Text(before)] * bool(before), Styled(style, (Text(inside),)), Text(after))
    assert inlines(f"{before}{mark}{inside}{mark}{after}") == expected


@pytest.mark.parametrize("text", ["单价 * 数量 * 税率", "文件_名_称", "a**(b)**c"])
def test_other_marks_stay_text(text):
    assert inlines(text) == (Text(text),)
