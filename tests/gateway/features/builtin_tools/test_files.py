"""The file tools, and the workspace that holds them."""

import os

import pytest

from tests.gateway.features.builtin_tools.bench import KEY
from tests.gateway.llm.media.samples import workbook


@pytest.fixture(autouse=True)
def workspace(bench):
    bench.tools["workspace"] = "files"
    bench.put("files/notes/menu.txt", "soup\nbread\ncake\n")
    bench.put("outside/payroll.txt", "umpteen")
    (bench.folder / "files/shortcut.txt").symlink_to("../outside/payroll.txt")
    (bench.folder / "files/door").symlink_to("../outside")
    (bench.folder / "files/dangling.txt").symlink_to("../outside/new.txt")


async def test_writing_appending_and_reading_parts(bench):
    await bench.text("file_write", path="a/b.py", content="a long first draft\n")
    await bench.text("file_write", path="a/b.py", content="one\n")
    await bench.text("file_write", path="a/b.py", content="two\n", append=True)
    assert await bench.text("file_read", path="a/b.py") == "one\ntwo\n"
    assert await bench.text("file_read", path="a/b.py", lines=1, from_end=True) == "two\n"
    assert (await bench.text("file_read", path="a/b.py", max_bytes=3)).startswith("one\n[cut: the file has 8 bytes")
    assert "no such file" in await bench.text("file_write", path="c/d.txt", content="", create_dirs=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_text_is_read_as_it_was_saved(bench, encoding):
    bench.put("files/a.txt", "Grüße: 5 €".encode(encoding))
    text, _, note = (await bench.text("file_read", path="a.txt")).partition("\n")
    assert text == "Grüße: 5 €" and ("I guessed" in note) is (encoding == "cp1252")


async def test_a_document_is_read_as_text_and_a_page_as_it_is(bench):
    bench.put("files/a.xlsx", workbook(Stock=[["Name", "Count"], ["Bolt", 2]]))
    bench.put("files/a.html", "<p>One</p>")
    bench.put("files/a.pdf", "%PDF-1.7")
    assert await bench.text("file_read", path="a.xlsx", lines=1, from_end=True) == "| Bolt | 2 |"
    assert await bench.text("file_read", path="a.html") == "<p>One</p>"
    assert "the PDF is damaged" in await bench.text("file_read", path="a.pdf")


async def test_what_is_not_a_text_file_is_refused_at_once(bench):
    bench.put("files/a.bin", b"\0\1")
    os.mkfifo(bench.folder / "files/pipe")
    (bench.folder / "files/loop").symlink_to("loop")
    assert "not text" in await bench.text("file_read", path="a.bin")
    assert await bench.text("file_read", path="a.bin", encoding="base64") == "AAE="
    for path in ("pipe", "notes", "loop", "a\0b", "x" * 2000):
        assert (await bench.text("file_read", path=path)).startswith(("Error: `", "Error: a path"))


async def test_a_secret_cannot_be_read_in_part_or_in_base64(bench):
    bench.tools["vendors"] = {"giphy": KEY}
    bench.put("files/a.txt", KEY)
    assert await bench.text("file_read", path="a.txt", max_bytes=len(KEY) - 1) == "[secret]"
    assert await bench.text("file_read", path="a.txt", encoding="base64") == "W3NlY3JldF0="


@pytest.mark.parametrize(
    "path", ["../outside/payroll.txt", "{}/outside/payroll.txt", "shortcut.txt", "door/a/new.txt", "dangling.txt"]
)
async def test_nothing_outside_is_read_or_written(bench, path):
    path = path.format(bench.folder)
    assert "outside the workspace" in await bench.text("file_read", path=path)
    assert "outside the workspace" in await bench.text("file_write", path=path, content="hello")
    assert [file.read_text() for file in (bench.folder / "outside").iterdir()] == ["umpteen"]


async def test_a_listing_stays_inside(bench):
    bench.put("files/.draft.TXT")
    assert await bench.text("list_directory", path=".", recursive=True) == "notes/\nnotes/menu.txt"
    assert await bench.text("list_directory", path=".", pattern="*.txt", show_hidden=True) == ".draft.TXT"
    assert "\t16 bytes\t" in await bench.text("list_directory", path="notes", include_stats=True)
    assert "outside the workspace" in await bench.text("list_directory", path="door")


async def test_a_workspace_around_the_project_hides_the_projects_own_files(bench):
    bench.tools |= {"workspace": ".", "modules": ["code/own.py"]}
    bench.config["skills"] = ["skills"]
    bench.seed["soul"] = "../SOUL.md"
    own = ["code/own.py", "code/helper.py", ".env", ".env.live", ".git/config", ".seedgate/key", "SOUL.md"]
    for path in own:
        bench.put(path, "# mine")
    bench.put("skills/haiku/SKILL.md", "---\nname: haiku\ndescription: Poems.\n---\nWrite.")
    (bench.folder / "alias").symlink_to("seeds")
    new = ["seeds/extra.yaml", "alias/extra.yaml", "skills/new/SKILL.md", "aiohttp.py", "GATEWAY.YAML", "STYLE.md"]
    for path in (*own, *new, "gateway.yaml"):
        assert "gateway's own files" in await bench.text("file_read", path=path), path
        assert "gateway's own files" in await bench.text("file_write", path=path, content="x"), path
    assert await bench.text("list_directory", path=".", show_hidden=True) == "code/\nfiles/\noutside/"

    os.link(bench.folder / ".env", bench.folder / "twin.txt")
    assert "gateway's own files" in await bench.text("file_write", path="twin.txt", content="x")
    assert (bench.folder / ".env").read_text() == "# mine"
