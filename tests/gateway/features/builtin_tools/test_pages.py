"""`web_fetch`, once the guard has let it through."""

from channels.markdown.parse import addresses
from gateway.llm.media.markup import as_text
from gateway.llm.media.parsers import parse
from gateway.llm.media.sections import Source
from tests.gateway.llm.media.samples import workbook

PAGE = """<!doctype html><meta charset="windows-1252"><title>Menu</title><style>p {}</style><script>track()</script>
<h2>Today</h2><!-- a note --><p>Crème
  <b>brûlée</b>, see <a href="../wine?a=1&amp;b=2">the wines</a>.<p hidden>Unseen</p><ul><li>One<li>Two</ul>
<pre>if x:
    y</pre><a href="javascript:go()">Go</a><table><tr><td>a<td>b</table>"""


def test_a_page_becomes_text_whose_links_count_as_given():
    text = parse(Source("", PAGE.encode("cp1252"), "https://cafe.test/menu/today"), 999).text
    assert text.splitlines()[:7] == [
        "Menu",
        "## Today",
        "Crème brûlée, see the wines <https://cafe.test/wine?a=1&b=2> .",
        "- One",
        "- Two",
        "if x:",
        "    y",
    ]
    assert "https://cafe.test/wine?a=1&b=2" in addresses(text) and "javascript" not in text


def test_deep_nesting_is_no_trouble():
    assert as_text("<div>" * 3000 + "deep") == "deep"


async def test_a_page_is_fetched_from_an_allowed_host(bench, server):
    bench.tools["allow_hosts"] = "localhost"
    server.serve("/", "<p>Grüße</p>".encode("latin-1"), mime="text/html; charset=latin-1")
    result = await bench.result("web_fetch", url=server.url("/", "localhost"))
    assert result.text == "Grüße" and result.untrusted
    assert "private address" in await bench.text("web_fetch", url=server.url("/"))


async def test_a_long_text_is_read_in_parts(bench, outside):
    outside.serve("/", "a" * 30_000 + "the end")
    assert (await bench.text("web_fetch", url=outside.url("/"))).endswith("offset 30000]")
    assert await bench.text("web_fetch", url=outside.url("/"), offset=30_000) == "the end"


async def test_a_workbook_is_read(bench, outside):
    outside.serve("/export", workbook(Stock=[["Bolt", 2]]), mime="application/octet-stream")
    assert (await bench.text("web_fetch", url=outside.url("/export"))).startswith("[sheet Stock]\n| Bolt | 2 |")


async def test_what_cannot_be_read_is_explained(bench, outside):
    outside.serve("/logo", b"\x89PNG\0\0", mime="image/png")
    outside.serve("/report", b"%PDF-1.7 and no more", mime="application/pdf")
    assert "not text, but image/png" in await bench.text("web_fetch", url=outside.url("/logo"))
    assert "PDF is damaged" in await bench.text("web_fetch", url=outside.url("/report"))
    assert "HTTP 404" in await bench.text("web_fetch", url=outside.url("/missing"))
