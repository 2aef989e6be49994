import pytest
from PIL import Image

from gateway.storage.db.tables import TurnRow
from tests.fakes.model import ToolCall
from tests.fakes.model.validation import error
from tests.fakes.records import File
from tests.gateway.llm.media.samples import image, images_in, pdf
from tests.harness import PLATFORMS, Hold

PHOTO = File("photo.png", image())
PROGRAM = File("setup.exe", b"MZ\x90\0\3\0\0\0" + bytes(50))


@pytest.fixture
async def desk(site):
    desk = await site.desk(tools=["add_note"], rules=[{"tool": "add_note", "tier": 1}])
    await site.start()
    return desk


def said(chat, text):
    return [message for message in chat.replies if text in message.text]


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_an_image_reaches_the_model_as_bytes(site, platform):
    desk = await site.desk(platform)
    await site.start()
    turn = await site.ask(desk.room, "ana", attachment=PHOTO)
    await turn.answered()
    (url,) = images_in(turn.requests[0])
    assert url.startswith("data:image/") and desk.platform.url not in str(turn.requests[0].raw)


async def test_a_file_is_untrusted_so_a_call_with_side_effects_waits(site, desk):
    minutes = File("minutes.txt", b"We chose teal.")
    turn = await site.ask(desk.room, "ana", ToolCall("add_note", {"text": "teal"}), attachment=minutes)
    await desk.card("teal")
    assert "We chose teal." in turn.requests[0].transcript and not site.calls("add_note")


async def test_a_file_is_redacted_like_a_message(site):
    desk = await site.desk(security={"guardrails": ["redaction"]})
    await site.start()
    turn = await site.ask(desk.room, "ana", attachment=File("cards.csv", b"Ana,4111 1111 1111 1111"))
    await turn.answered()
    assert "Ana," in turn.requests[0].transcript and "4111 1111" not in turn.requests[0].transcript


async def test_a_bad_file_alone_costs_no_model_call(site, desk):
    await desk.room.say(desk.platform.user("ana"), "", mention=True, attachment=PROGRAM)
    await desk.room.expect('I could not read "setup.exe": I do not know its type.')
    await site.settle()
    assert len(desk.room.replies) == 1 and not site.model.requests


async def test_a_bad_file_is_reported_once_across_a_crash_and_its_text_is_answered(site, desk):
    turn = await site.ask(desk.room, "ana", hold := Hold(), attachment=PROGRAM)
    await hold.reached()
    await desk.room.expect("setup.exe")
    await site.crash()
    hold.release()
    site.clock.advance(120)
    await site.start()
    await turn.answered()
    await site.settle()
    assert len(said(desk.room, "setup.exe")) == 1 and len(turn.requests) == 2
    assert "setup.exe" in turn.requests[-1].transcript


async def test_a_model_that_cannot_see_is_told_so_and_so_is_the_sender(site):
    desk = await site.desk(model=site.model.settings | {"name": "openai/gpt-3.5-turbo"})
    await site.start()
    turn = await site.ask(desk.room, "ana", attachment=PHOTO)
    await turn.answered()
    assert not images_in(turn.requests[0]) and "cannot see images" in turn.requests[0].transcript
    assert len(said(desk.room, "cannot see images")) == 1


async def test_the_sender_is_told_when_a_model_turns_out_not_to_see(site, desk, monkeypatch):
    def refuse_images(body):
        if "image_url" in str(body):
            raise error(400, "This model does not support image input.")

    monkeypatch.setattr("tests.fakes.model.service.check", refuse_images)
    turn = await site.ask(desk.room, "ana", attachment=PHOTO)
    await turn.answered()
    assert len(said(desk.room, "cannot see images")) == 1
    site.model.violations.clear()


async def test_an_image_is_seen_for_three_more_turns_and_then_only_named(site, desk):
    first = await site.ask(desk.room, "ana", attachment=PHOTO)
    await first.answered()
    later = [(await site.flush(first)).requests[0] for _ in range(4)]
    assert [len(images_in(request)) for request in later] == [1, 1, 1, 0]
    assert "photo.png" in later[-1].transcript
    rows = site.rows(TurnRow)
    assert "base64" not in str(rows) and all(row.turn.untrusted for row in rows)


async def test_an_image_that_the_model_failed_on_does_not_fail_the_next_turn(site, desk):
    site.model.fail(status=400)
    first = await site.ask(desk.room, "ana", attachment=PHOTO)
    await desk.room.expect("could not get an answer")
    assert not images_in((await site.flush(first)).requests[0])


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_the_sender_hears_that_a_long_file_was_cut(site, platform):
    desk = await site.desk(platform)
    await site.start()
    await site.ask(desk.room, "ana", attachment=File("orders.csv", b"1,Ana,20.50\n" * 5000))
    await desk.room.expect('only the first 50,000 characters of "orders.csv"')


async def test_the_sender_hears_once_that_the_context_window_cut_a_file(site):
    desk = await site.desk(tools=["lookup_order"], model=site.model.settings | {"context_window": 8000})
    await site.start()
    orders = File("orders.csv", b"1,Ana,20.50\n" * 4000)
    await (await site.ask(desk.room, "ana", ToolCall("lookup_order", {"order": 1}), attachment=orders)).answered()
    await site.settle()
    assert len(said(desk.room, 'only the beginning of "orders.csv"')) == 1


async def test_the_sender_hears_of_pages_and_frames_that_were_left_out(site, desk):
    await site.ask(desk.room, "ana", attachment=File("deed.pdf", pdf("First", "", "Third")))
    await desk.room.expect('About "deed.pdf": I could not read 1 of its pages')
    moving = image("gif", save_all=True, append_images=[Image.new("RGB", (8, 6), "blue")])
    await site.ask(desk.room, "ana", attachment=File("bug.gif", moving))
    await desk.room.expect('only the first frame of "bug.gif"')


@pytest.mark.parametrize("read", [ToolCall("file_read", {"path": "a.txt"}), ToolCall("list_directory", {"path": "."})])
async def test_what_is_in_the_workspace_is_untrusted_too(site, read):
    site.config["tools"]["workspace"] = "files"
    (site.folder / "files").mkdir()
    (site.folder / "files/a.txt").write_text("We chose teal.")
    desk = await site.desk(tools=["file_read", "list_directory", "add_note"], rules=[{"tool": "add_note", "tier": 1}])
    await site.start()
    await site.ask(desk.room, "ana", read, ToolCall("add_note", {"text": "teal"}))
    await desk.card("untrusted")
    assert not site.calls("add_note")


EXPORT = '''
from seedgate import File, tool

@tool(read_only=True)
def export(size: int) -> File:
    """Export."""
    return File("export.csv", b"a" * size)
'''


@pytest.fixture
def exporting(site):
    (site.folder / "exporting.py").write_text(EXPORT)
    site.config["tools"]["modules"] = ["exporting.py"]


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_the_model_hears_of_a_file_once_it_is_posted(site, exporting, platform):
    desk = await site.desk(platform, tools=["export"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("export", {"size": 5}))
    await turn.answered()
    assert turn.results[0].endswith("Posted export.csv in the chat.")


@pytest.mark.parametrize(("platform", "size"), [("discord", 11 << 20), ("slack", 0)])
async def test_both_hear_of_a_file_that_the_platform_refuses(site, exporting, platform, size):
    desk = await site.desk(platform, tools=["export"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("export", {"size": size}))
    await turn.answered()
    assert "could not be sent" in turn.results[0] and "Posted" not in turn.results[0]
    await desk.room.expect('I could not post "export.csv"')
    site.violations.clear()


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_the_newest_files_of_a_thread_are_read_and_the_rest_are_counted(site, platform):
    desk = await site.desk(platform)
    await site.start()
    thread = await desk.room.open_thread(ben := desk.platform.user("ben"))
    for number in range(6):
        await desk.room.say(ben, "", thread=thread, attachment=File(f"{number}.txt", f"draft{number}".encode()))
    turn = await site.ask(desk.room, "ana", thread=thread)
    await turn.answered()
    assert [f"draft{number}" in turn.requests[0].transcript for number in range(6)] == [False, *[True] * 5]
    assert said(desk.room, "left out 1 more")


@pytest.mark.parametrize("platform", ["discord", "telegram"])
async def test_a_file_in_the_message_replied_to_is_read_as_its_posters_and_is_untrusted(site, platform):
    desk = await site.desk(platform)
    await site.start()
    posted = await desk.room.say(desk.platform.user("ben"), "", attachment=File("minutes.txt", b"We chose teal."))
    turn = await site.ask(desk.room, "ana", reply_to=posted)
    await turn.answered()
    (file,) = (item for item in site.rows(TurnRow)[0].turn.items if "We chose teal." in item.message["content"])
    assert file.untrusted and file.author.name.lower() == "ben"
