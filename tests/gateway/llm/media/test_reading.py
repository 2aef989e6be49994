import asyncio
import io
import random
import zipfile

import pytest
from PIL import ExifTags, Image

from channels.events import Attachment
from channels.failures import Unavailable
from gateway.core.child_process import Unreadable, in_child
from gateway.core.secrets import Secrets
from gateway.llm.media import documents, pdf, picture, reader
from gateway.llm.media.attachments import Reader
from gateway.llm.media.sections import Source
from tests.gateway.llm.media import samples

SECRET = "sk-0123456789abcdef"
TABLE = "name;city;price\nJosé;São Paulo;5 €\nZoë;Köln;“£3”\n"


def archive():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as zipped:
        zipped.writestr("notes/hello.xml", "<p>Hello</p>")
    return buffer.getvalue()


class Shelf:
    """An adapter whose handles are its files' names."""

    def __init__(self, files):
        self.files, self.downloaded = files, []

    async def download(self, attachment, limit):
        self.downloaded.append(attachment.handle)
        if isinstance(data := self.files[attachment.handle], Exception):
            raise data
        return data

    async def read(self, size=None, **how):
        attachments = [Attachment(name, name, size=size) for name in self.files]
        return await Reader(self, Secrets([SECRET]), None, None, sees_images=True, **how).read(attachments)


async def content_of(data, name="a.txt"):
    (item,) = (await Shelf({name: data}).read()).files
    assert item.untrusted
    return item.message["content"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    assert reader.plain(Source("a", TABLE.replace("\n", line_end).encode(encoding)), 999).text == TABLE


@pytest.mark.parametrize("text", ["£5", "°C,µm,±\n1,2,3", "┌──┐ ✅🎉", "\x1b[31mERROR\x1b[0m", "日本語"])
def test_valid_utf8_is_never_taken_for_something_else(text):
    assert reader.plain(Source("a", text.encode()), 999).text == text


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (archive(), "do not know its type"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "the image is damaged"),
        (random.Random(1).randbytes(4000), "do not know its type"),
        (b"", "it is empty"),
        (b"\xef\xbb\xbf \r\n", "it is empty"),
        (samples.pdf("Hello")[:60], "the PDF is damaged"),
        (samples.image()[:50], "the image is damaged"),
        (Unavailable("the line is down"), "could not be downloaded"),
    ],
    ids=["zip", "heic", "noise", "empty", "blank", "half a PDF", "half a PNG", "no download"],
)
async def test_a_bad_file_gets_one_line_and_the_next_is_still_read(data, reason):
    received = await Shelf({"bad.txt": data, "good.txt": b"fine"}).read()
    (problem,), (good,) = received.problems, received.files
    assert "bad.txt" in problem and reason in problem and "\n" not in problem
    assert "fine" in good.message["content"]


async def test_files_that_are_too_large_or_too_many_are_not_downloaded():
    shelf = Shelf({"big.txt": b"x"})
    assert (await shelf.read(size=20_000_001)).problems == ['I could not read "big.txt": it is larger than 20 MB.']
    assert not shelf.downloaded

    shelf = Shelf({f"{number}.txt": b"x" for number in range(12)})
    received = await shelf.read()
    assert len(received.files) == len(shelf.downloaded) == 10
    assert received.problems == ["I read at most 10 files of a message, so I left out 2 more."]


async def test_a_long_text_is_cut_and_a_secret_at_the_cut_is_masked():
    content = await content_of(("." * (documents.LONGEST_TEXT - 12) + SECRET + " more" * 100 + " last").encode())
    assert "only the first 50,000 characters" in content and "last" not in content
    assert "[secret]" in content and SECRET[:8] not in content


async def test_neither_a_name_nor_a_text_can_end_the_frame():
    closing = (await content_of(b"one")).splitlines()[-1]
    about, opening, *inside, end = (await content_of(f"one\n{closing}\ntwo".encode(), 'a"]\n[b.txt')).splitlines()
    assert '"a____b.txt"' in about
    assert inside == ["one", closing, "two"] and end == opening.replace("<", "</") != closing


async def test_a_pdf_is_known_by_its_bytes_and_read_page_by_page():
    assert "[page 1]\nOne\n\n[page 2]\nKey [secret]" in await content_of(samples.pdf("One", f"Key {SECRET}"), "a.bin")


def test_a_pdf_that_opens_without_a_password_is_read_as_far_as_needed():
    assert pdf.read(samples.pdf("First page", "Second", password=""), 5).text == "[page 1]\nFirst"


@pytest.mark.parametrize(("options", "reason"), [({"password": "hunter2"}, "password"), ({}, "no text")])
def test_a_locked_or_scanned_pdf_says_so(options, reason):
    with pytest.raises(Unreadable, match=reason):
        pdf.read(samples.pdf("", **options), 100)


async def test_a_pdf_that_takes_too_long_is_given_up():
    (problem,) = (await Shelf({"slow.pdf": samples.pdf("x", repeats=1_000_000)}).read(seconds_to_parse=0.3)).problems
    assert "too much time or memory" in problem


@pytest.fixture
def child(tmp_path, monkeypatch):
    def write(body):
        (tmp_path / "job.py").write_text(
            f"import os, signal\nfrom gateway.core.child_process import serve\nserve({body})"
        )
        monkeypatch.syspath_prepend(tmp_path)
        return in_child("job", b"", seconds=60)

    return write


@pytest.mark.skipif("sys.platform != 'linux'")
async def test_a_parser_cannot_take_the_gateways_memory(child):
    with pytest.raises(Unreadable, match="memory"):
        await child("lambda data: bytes(2 << 30)")


async def test_a_parser_that_crashes_costs_only_its_file(child):
    with pytest.raises(Unreadable, match="went wrong"):
        await child("lambda data: os.kill(os.getpid(), signal.SIGKILL)")


async def test_a_stopped_turn_leaves_no_parser_running(child, monkeypatch):
    started, start = asyncio.Queue(), asyncio.create_subprocess_exec

    async def noted(*command, **options):
        started.put_nowait(process := await start(*command, **options))
        return process

    monkeypatch.setattr(asyncio, "create_subprocess_exec", noted)
    reading = asyncio.create_task(child("lambda data: signal.pause()"))
    process = await started.get()
    reading.cancel()
    await asyncio.wait([reading])
    assert process.returncode == -9


@pytest.mark.parametrize(("format", "sent_as"), [("png", "png"), ("gif", "png"), ("jpeg", "jpeg"), ("webp", "jpeg")])
async def test_an_image_is_known_by_its_bytes(format, sent_as):
    label, part = await content_of(samples.image(format), "notes.txt")
    assert "notes.txt" in label["text"] and part["image_url"]["url"].startswith(f"data:image/{sent_as};base64,")
    assert samples.opened(part["image_url"]["url"]).size == (8, 6)


async def test_a_heic_photo_is_sent_as_a_jpeg():
    _, part = await content_of(samples.HEIC)
    assert part["image_url"]["url"].startswith("data:image/jpeg;") and samples.opened(part["image_url"]["url"]).size


async def test_the_sender_hears_of_a_guessed_encoding():
    (problem,) = (await Shelf({"guests.csv": "name\nZoë\n".encode("cp1252")}).read()).problems
    assert problem.startswith('About "guests.csv": it is not valid UTF-8')


def test_a_photo_is_turned_upright_and_shrunk_and_loses_its_metadata():
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "Ana"})
    sent = samples.opened(picture.data_url(samples.image("jpeg", (4000, 2000), exif=exif)).decode())
    assert sent.size == (784, 1568) and not sent.getexif()


def test_what_is_transparent_becomes_white():
    sent = samples.opened(picture.data_url(samples.image(mode="RGBA", colour=(0, 0, 0, 0))).decode())
    assert sent.getpixel((0, 0)) == (255, 255, 255)
