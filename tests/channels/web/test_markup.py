from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels.content import Button, Card, Fact
from channels.markdown.html import document_html
from channels.markdown.parse import parse
from channels.web.markup import card_html

TAGS = {"p", "h3", "h4", "h5", "h6", "pre", "code", "blockquote", "ul", "ol", "li", "div", "table", "tr", "th", "td"}
TAGS |= {"hr", "strong", "em", "s", "a"}
FRAGMENTS = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", '"', "'", "&lt;", "<", ">", "`", "```", "**", "~~"),
    *("[a](javascript:alert(1))", '[a](https://example.org/"onfocus="x)', "![a](https://example.org/a.png)"),
    *("\n", "\n\n", "# ", "> ", "- ", "7. ", "|a|b|\n|-|-|\n|", " ", "word", "</code>", "<!--"),
]
hostile = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=12).map("".join)


class Read(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("**a** *b* ~~c~~ `<d>`", "<p><strong>a</strong> <em>b</em> <s>c</s> <code>&lt;d&gt;</code></p>"),
        ("# a\n\n###### b", "<h3>a</h3><h6>b</h6>"),
        ("3. a\n   - b", '<ol start="3"><li><p>a</p><ul><li><p>b</p></li></ul></li></ol>'),
        ("> a\n\n---", "<blockquote><p>a</p></blockquote><hr>"),
        ("```py\na < b\n```", "<pre><code>a &lt; b</code></pre>"),
        ("|a|b|\n|-:|-|", '<div class="table"><table><tr><th class="right">a</th><th>b</th></tr></table></div>'),
        ("|a|\n|-|\n|b|", '<div class="table"><table><tr><th>a</th></tr><tr><td>b</td></tr></table></div>'),
    ],
)
def test_every_kind_of_node_has_its_tag(markdown, html):
    assert document_html(parse(markdown)) == html


@given(hostile)
def test_no_text_makes_a_tag_or_an_attribute_of_its_own(markdown):
    for tag, attributes in Read(document_html(parse(markdown))).tags:
        assert tag in TAGS
        assert attributes.keys() <= {"href", "title", "target", "rel", "start", "class"}
        assert attributes.get("href", "https://").startswith("https://")


@given(hostile)
def test_every_field_of_a_card_stays_text(text):
    def card(text):
        facts = (Fact(name=text, value=text, link=text), Fact(name=text, value=text, quoted=False))
        about = {"title": text, "summary": text, "status": text, "buttons": (Button(label=text, value=text),)}
        return Read(card_html(Card(tone="waiting", arguments=facts, context=facts, **about)))

    shown = card(text)
    assert [tag for tag, _ in shown.tags] == [tag for tag, _ in card("plain").tags]
    assert shown.text == text * 12
    assert shown.tags[-1][1]["data-press"] == text


def test_a_diff_is_marked_line_by_line_and_stays_text_like_its_remark():
    fact = Fact(name="old → new", value="  <i>\n- <b>\n+ <u>", language="diff", remark="<s>")
    html = card_html(Card(title="Edit", tone="waiting", status="Open", arguments=(fact,)))
    assert "<bdi>  &lt;i&gt;\n<del>- &lt;b&gt;</del>\n<ins>+ &lt;u&gt;</ins></bdi><small>&lt;s&gt;</small>" in html
