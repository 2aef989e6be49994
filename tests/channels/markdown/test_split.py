import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from channels.markdown.parse import parse
from channels.markdown.plain import plain, utf16_length
from channels.markdown.split import split
from channels.markdown.tree import CodeBlock, Link, Paragraph, Styled, Text

FORMS = [
    "{} ",
    "{}\n",
    "{}\n\n",
    "**{}** ",
    "\n- {}",
    "\n  - {}",
    "\n1. {}",
    "\n> {}",
    "\n# {}",
    "\n```\n{}\n",
    "😀{} ",
]


def size(document):
    return utf16_length(plain(document))


def texts(markdown, limit):
    return [plain(part) for part in split(parse(markdown), limit, size)]


@pytest.mark.parametrize(
    ("markdown", "limit", "parts"),
    [
        ("", 10, []),
        ("aa\n\nbb\n\ncc dd", 10, ["aa\n\nbb", "cc dd"]),
        ("aa\nbb cc dd", 9, ["aa", "bb cc dd"]),
        ("aa bb cc\n\ndd", 7, ["aa bb ", "cc\n\ndd"]),
        ("😀😀😀", 5, ["😀😀", "😀"]),
        ("7. aa\n8. bb\n9. cc", 11, ["7. aa\n8. bb", "9. cc"]),
        ("1. aa bb cc\n2. dd", 9, ["1. aa bb ", "cc", "2. dd"]),
        ("> aa\n>\n> bb", 6, ["> aa", "> bb"]),
        ("a|b\n-|-\n1|2\n3|4", 18, ["a | b\n--+--\n1 | 2", "a | b\n--+--\n3 | 4"]),
        ("a|b\n-|-\n1|long long", 14, ["a | b", "1 | long long"]),
    ],
)
def test_cuts_fall_on_the_coarsest_boundary(markdown, limit, parts):
    assert texts(markdown, limit) == parts


def test_code_keeps_its_language_and_indentation():
    assert split((CodeBlock("if a:\n  b()", "py"),), 8, size) == [
        (CodeBlock("if a:", "py"),),
        (CodeBlock("  b()", "py"),),
    ]


def test_styles_and_links_carry_over():
    parts = split(parse("**[aaaa bbbb](https://a.org)**"), 22, size)
    assert parts == [(Paragraph((Styled("bold", (Link("https://a.org", (Text(t),)),)),)),) for t in ("aaaa ", "bbbb")]


def test_an_address_longer_than_a_part_is_spelled_out():
    url = "https://example.org/" + "x" * 100
    parts = texts(f"[label]({url})", 30)
    assert "".join(parts) == f"label ({url})"
    assert max(map(len, parts)) <= 30


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FORMS), max_size=80), st.integers(30, 120))
def test_every_part_fits_and_every_word_stays_in_order(forms, limit):
    parts = texts("".join(form.format(f"w{n}") for n, form in enumerate(forms)), limit)
    assert all(utf16_length(part) <= limit for part in parts)
    assert re.findall(r"w\d+", " ".join(parts)) == [f"w{n}" for n in range(len(forms))]


@pytest.mark.parametrize("form", ["word{} ", "line {}\n", "- item {}\n", "paragraph {}\n\n"])
def test_earlier_parts_stay_the_same_as_text_grows(form):
    pieces = [form.format(n) for n in range(40)]
    final = texts("".join(pieces), 50)
    for count in range(1, 40):
        settled = texts("".join(pieces[:count]), 50)[:-1]
        assert settled == final[: len(settled)]


@pytest.mark.parametrize("unit", ["word ", "x", "- item\n", "text\n\n", "**a** b "])
def test_the_work_grows_in_step_with_the_text(unit):
    def measured(count):
        sizes = []
        split(parse(unit * count), 100, lambda part: sizes.append(size(part)) or sizes[-1])
        return sum(sizes)

    assert measured(2000) < 6 * measured(500)
