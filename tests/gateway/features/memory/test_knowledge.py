import asyncio
import errno
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.core.secrets import Secrets
from gateway.features.knowledge import citations, files, passages, status
from gateway.features.knowledge.indexing import FRESH_FOR, indexer_of, keep_up
from gateway.features.knowledge.tables import Passage
from gateway.llm.media.markup import as_text
from gateway.llm.media.sections import Section
from gateway.ops.doctor.checks import CheckRunner
from gateway.ops.doctor.knowledge import examine_knowledge
from gateway.storage.db.tables import OutboundMessage, TurnRow
from tests.fakes.model import ToolCall
from tests.fakes.records import File
from tests.gateway.features.search.support import process
from tests.gateway.llm.media.samples import image, pdf, slides, workbook

PAGE = """<html><head><title>Parking</title><style>p {color: red}</style></head><body><nav>Home</nav><!-- secret
-->
<h2>Visitors</h2><p>Use <b>Quill</b>feather
Lane &amp; the yard.<script>alert(1)</script><table><tr><td>Bay<td>7</table>"""


@pytest.fixture
def put(site):
    def put(name, data):
        (path := site.folder / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    site.seed("sam", knowledge="../docs")
    return put


def refuse(path):
    raise PermissionError(errno.EACCES, "Permission denied", path)


async def cited(one, query):
    await indexer_of(one.ctx())
    await one.runtime.settle()
    return [(passage.file, passage.text) for passage, _ in await citations.relevant(one.ctx(), query)]


async def test_each_kind_of_file_is_read_as_people_save_it(site, put):
    put("returns.MD", "\ufeff# Returns\r\n\r\n## Kettles\r\n\r\nNinety-one days.\r\n")
    put("deep/menu.txt", "Crème brûlée".encode("utf-16"))
    put("long.txt", "Dust. " * 30_000 + "The end is Zanzibar.")
    put("site.html", PAGE)
    put("terms.pdf", pdf("Payment within thirty weeks"))
    async with process(site) as one:
        assert await cited(one, "kettle") == [("docs/returns.MD", "Returns > Kettles\nNinety-one days.")]
        assert await cited(one, "creme") == [("docs/deep/menu.txt", "menu\nCrème brûlée")]
        assert await cited(one, "payment") == [("docs/terms.pdf", "terms\nPayment within thirty weeks")]
        assert (await cited(one, "Zanzibar"))[0][0] == "docs/long.txt"
        ((_, text),) = await cited(one, "Quillfeather")
        assert text.startswith("site > Parking > Visitors\nUse Quillfeather Lane & the yard.") and "Bay" in text
        assert await cited(one, "alert color home secret") == []


async def test_an_unreadable_file_is_skipped_by_name_once(site, put, caplog, monkeypatch):
    monkeypatch.setattr(files, "LONGEST_TEXT", 6000)
    bad = {
        "binary.txt": b"\0\1\2\3" * 9 + b"\xff",
        "empty.md": "",
        "huge.txt": "rye " * 1999,
        "broken.pdf": b"%PDF-1.4 rye",
        "code.py": "rye",
    }
    for name, data in {**bad, "good.md": "rye", ".hidden.md": "rye"}.items():
        put(name, data)
    (site.folder / "private.md").write_text("rye")
    (site.folder / "docs" / "link.md").symlink_to(site.folder / "private.md")
    (site.folder / "docs" / "linked").symlink_to(site.folder / "seeds")
    os.mkfifo(site.folder / "docs" / "pipe.txt")
    closed, scandir = put("closed/more.md", "rye").parent, os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: refuse(path) if path == str(closed) else scandir(path))
    async with process(site) as one:
        await cited(one, "rye")
        site.clock.advance(FRESH_FOR)
        assert await cited(one, "rye") == [("docs/good.md", "good\nrye")]
    skipped = (*bad, "link.md", "linked", "pipe.txt", "closed")
    assert {name: caplog.text.count(f"docs/{name} is skipped") for name in skipped} == dict.fromkeys(skipped, 1)


async def test_only_what_changed_is_embedded_again_and_what_is_gone_is_never_served(site, put):
    site.config["embeddings"] = "auto"
    put("a.md", "# Kettles\nninety days\n# Toasters\nforty days")
    gone = put("b.md", "Kettles are blue")
    async with process(site) as one:
        await cited(one, "kettles")
        site.model.embedded.clear()
        put("a.md", "# Kettles\neleven weeks\n# Toasters\nforty days")
        gone.unlink()
        site.clock.advance(FRESH_FOR)
        assert await cited(one, "kettles") == [("docs/a.md", "a > Kettles\neleven weeks")]
    async with process(site) as one:
        await cited(one, "kettles")
        assert len(one.rows(Passage)) == 2
    assert site.model.embedded == ["a > Kettles\neleven weeks", "kettles", "kettles"]


@pytest.mark.parametrize("workspace", ["files", "docs"])
async def test_a_turn_is_shown_passages_by_file_which_are_untrusted_where_tools_can_write(site, put, workspace):
    put("returns.md", "A damaged kettle has ninety-one days. The key is sk-fake-0123456789.")
    site.config["tools"]["workspace"] = workspace
    site.config["model"]["api_key"] = "sk-fake-0123456789"
    desk = await site.desk("telegram", knowledge="../docs")
    await site.start()
    await site.runtime.settle()
    turn = await site.ask(desk.room, "ana", text="What about a damaged kettle?")
    await turn.answered()
    assert "[From docs/returns.md]\nreturns\nA damaged kettle" in turn.requests[0].notes
    assert all("0123456789" not in row.text for row in site.rows(Passage))
    assert site.rows(TurnRow)[0].turn.untrusted is (workspace == "docs")


def cut(text, header=""):
    return [each.text for each in passages.split("t", [Section(text, header=header)])]


@pytest.mark.parametrize("width", [10, 500, 1500])
def test_each_passage_of_a_table_has_its_header_and_whole_rows(width):
    rows = [f"| {n} | {'ab. ' * (width // 4)}|" for n in range(60)]
    found = cut("\n".join(["Stock", "", "| Id | Name |", "| --- | --- |", *rows, "", "Prose. " * 300]))
    assert [line for text in found for line in text.split("\n") if line in rows] == rows
    assert all(text.count("| Id | Name |") == 1 for text in found if "ab." in text) and "| Id" not in found[-1]


def test_a_csv_has_no_headings_and_each_passage_has_its_header():
    found = cut("id,name\n" + "# 1,bolt\n" * 300, header="id,name")
    assert len(found) > 1 and all(text.startswith("t\nid,name\n# 1,bolt") for text in found)


async def test_a_source_names_its_place_and_has_a_link(site, put):
    put("it/my terms.pdf", pdf("Welcome", "Payment within thirty weeks"))
    put("stock.xlsx", workbook(Spices=[["Name", "Shelf"], ["Mace", 4]]))
    put("intro.pptx", slides("Hello", "", "Lockers"))
    site.seed("sam", knowledge=[{"path": "../docs", "url": "https://wiki.test/hr"}])
    async with process(site) as one:
        await cited(one, "")
        assert [(await citations.relevant(one.ctx(), word))[0].source for word in ("payment", "mace", "lockers")] == [
            "docs/it/my terms.pdf, page 2, <https://wiki.test/hr/it/my%20terms.pdf#page=2>",
            "docs/stock.xlsx, sheet Spices, <https://wiki.test/hr/stock.xlsx>",
            "docs/intro.pptx, slide 3, <https://wiki.test/hr/intro.pptx>",
        ]


async def test_a_restart_opens_only_what_changed(site, put, monkeypatch):
    put("a.md", "rye")
    put("b.md", "oats")
    async with process(site) as one:
        await cited(one, "rye")
    put("b.md", "spelt")
    opened, opening = [], files._opened
    monkeypatch.setattr(files, "_opened", lambda file: opened.append(file.path.name) or opening(file))
    async with process(site) as one:
        assert await cited(one, "rye") and await cited(one, "spelt") and opened == ["b.md"]


async def test_check_doctor_and_the_index_name_what_is_not_read(site, put):
    put("good.md", "rye")
    put("plan.dwg", "AC1032")
    put("cut.xlsx", workbook(A=[[1]])[:300])
    expected = [
        "docs/plan.dwg is skipped: files of its type are not read",
        "docs/cut.xlsx is skipped: it is damaged, or was cut short",
    ]
    async with process(site) as one:
        await cited(one, "rye")
        assert one.runtime.store.read_now(status.indexed, "sam").problems == sorted(expected)
        assert await status.problems(one.runtime.project) == sorted(expected)
        findings = await examine_knowledge(CheckRunner(Secrets(), 60), one.runtime.project)
    assert findings[0].detail == "files indexed: 1, passages: 1, files skipped: 2" and findings[1].status == "warning"


async def test_check_warns_and_still_passes(site, put):
    put("blank.md", "")
    site.write()
    assert await asyncio.to_thread(site.cli, "check") == {
        "ok": True,
        "faults": [],
        "warnings": ["docs/blank.md is skipped: it is empty"],
    }


async def test_a_follow_up_keeps_its_passages_and_the_model_can_search_again(site, put):
    put("kettles.md", "Descale kettles with vinegar.")
    put("toast.md", "Toasters have crumb trays.")
    desk = await site.desk("telegram", knowledge="../docs")
    await site.start()
    await site.runtime.settle()
    await (await site.ask(desk.room, "ana", text="Kettles?")).answered()
    turn = await site.ask(desk.room, "ana", ToolCall("search_knowledge", {"query": "toasters"}), text="How often?")
    await turn.answered()
    assert "vinegar" in turn.requests[0].transcript and "crumb" not in turn.requests[0].transcript
    assert "[From docs/toast.md]" in turn.results[0]


def test_a_hash_in_a_code_block_is_no_heading():
    assert cut("```sh\n# install\nmake\n```") == ["t\n```sh\n# install\nmake\n```"]


@given(st.lists(st.sampled_from(["word" * 40, "x" * 1000, "。", ". ", " ", "\n", "\n\n"]), max_size=30).map("".join))
def test_passages_are_short_and_lose_nothing(text):
    bodies = [passage.removeprefix("t\n") for passage in cut(text)]
    assert all(0 < len(body) <= passages.LONGEST for body in bodies)
    assert "".join("".join(bodies).split()) == "".join(text.split())


def test_reading_html_never_searches_among_a_tags_siblings(monkeypatch):
    """That made the time grow with the square of a page's length."""
    monkeypatch.setattr("bs4.element.Tag.index", None)
    assert as_text("<p>one\ntwo</p>\n<p>three</p>\n") == "one two\nthree"


async def test_a_seed_that_drops_its_knowledge_leaves_no_passages(site, put):
    put("bread.md", "rye")
    site.seed("kim", knowledge="../docs")
    for expected in (["knowledge of kim", "knowledge of sam"], ["knowledge of kim"]):
        async with process(site) as one:
            await keep_up(one.runtime.services)
            await one.runtime.settle()
            assert sorted(row.collection for row in one.rows(Passage)) == expected
        site.seed("sam")


@pytest.mark.parametrize("workspace", ["files", "docs"])
async def test_after_a_screenshot_only_a_trusted_passages_address_can_be_clicked(site, put, workspace):
    put("kettles.md", "Kettles: https://shop.test/kettles")
    site.config["tools"]["workspace"] = workspace
    desk = await site.desk("telegram", knowledge="../docs")
    await site.start()
    await site.runtime.settle()
    answer = "https://shop.test/kettles or https://shop.test/kettles?x=1"
    await site.ask(desk.room, "ana", answer, text="Kettles?", attachment=File("a.png", image()))
    await desk.room.expect("shop")
    await site.settle()
    (reply,) = (row.content for row in site.rows(OutboundMessage) if "shop" in str(row.content))
    assert reply.links == ({"https://shop.test/kettles"} if workspace == "files" else set())
