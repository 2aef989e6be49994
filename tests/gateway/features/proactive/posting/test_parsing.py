import json

import pytest

from gateway.core.child_process import Unreadable, in_child
from gateway.features.proactive.posting.entries import Entry
from gateway.features.proactive.posting.parsing import MOST_ITEMS, parse
from tests.gateway.features.proactive.posting.newsroom import rss

EXPECTED = [Entry("urn:1", "Café & bar", "https://town.example/1", "Opens soon. Really.")]
RSS = """<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0"><channel><item><guid isPermaLink="false">urn:1</guid><title>Café &amp; bar</title>
<link>https://town.example/1</link>
<description><![CDATA[<p>Opens <b>so</b>on.</p><p>Really.</p><script>alert(1)</script>]]></description>
</item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>urn:1</id><title>Café &amp; bar</title>
<link href="https://town.example/1"/><content type="html">Opens soon.&lt;br&gt;Really.</content></entry></feed>"""
ITEM = {"id": "urn:1", "title": "Café & bar", "url": "https://town.example/1", "content_html": "Opens soon.<p>Really."}
JSON = json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [ITEM, "junk", {"title": None}]})
FORMS = {
    "rss": RSS.encode(),
    "atom": ATOM.encode(),
    "json": JSON.encode(),
    "rss with a BOM and CRLF": RSS.replace("\n", "\r\n").encode("utf-8-sig"),
    "json with a BOM": JSON.encode("utf-8-sig"),
    "latin-1": RSS.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "utf-16": RSS.replace("UTF-8", "UTF-16").encode("utf-16"),
    "a blank line first": b"\n" + RSS.encode(),
    "a bare ampersand": RSS.replace("&amp;", "&").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_reads_alike(form):
    assert parse(FORMS[form]) == EXPECTED


@pytest.mark.parametrize(
    ("frame", "item"),
    [
        (
            '<rss version="2.0"><channel>*</channel></rss>',
            "<item><title>#</title><pubDate>0# Mar 2027 09:00 GMT</pubDate></item>",
        ),
        (
            '<feed xmlns="http://www.w3.org/2005/Atom">*</feed>',
            "<entry><title>#</title><updated>2027-03-0#T09:00:00Z</updated></entry>",
        ),
        ('{"items": [*{}]}', '{"title": "#", "date_published": "2027-03-0#T09:00:00Z"},'),
    ],
    ids=["rss", "atom", "json"],
)
def test_the_newest_comes_first(frame, item):
    feed = frame.replace("*", "".join(item.replace("#", day) for day in "132"))
    assert [entry.title for entry in parse(feed.encode())] == ["3", "2", "1"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "not RSS"),
        ("<html><body>Sign in</body></html>", "not RSS"),
        ('{"error": "no"}', "not RSS"),
        ('{"items": [', "malformed"),
        (rss("one", "two")[:-40], "cut off"),
        (json.dumps({"items": [{}] * (MOST_ITEMS + 1)}), "more than 5,000"),
    ],
    ids=range(6),
)
def test_what_is_no_feed_is_named(data, cause):
    with pytest.raises(Unreadable, match=cause):
        parse(data.encode())


def test_a_feed_cannot_have_a_file_read(tmp_path):
    (file := tmp_path / "private.xml").write_text(rss("private"))
    with pytest.raises(Unreadable):
        parse(str(file).encode())
    with_entity = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{file.as_uri()}">]>{rss("a&x;")}'
    assert "private" not in str(parse(with_entity.encode()))


async def test_it_runs_as_a_child():
    parsed = await in_child("gateway.features.proactive.posting.parsing", RSS.encode(), "", seconds=60)
    assert [Entry(*fields) for fields in json.loads(parsed)] == EXPECTED
