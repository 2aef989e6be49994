"""The chat, as a person uses it in Chromium."""

import asyncio
import io

import pytest
from PIL import Image
from playwright.async_api import expect

from channels.content import Reply
from gateway.app.console import views
from gateway.app.console.chat import conversations
from gateway.pipeline.turns.progress import BETWEEN_DRAFTS
from gateway.runtime import web_messages
from gateway.storage.db.tables import ConsoleMessage
from tests.gateway.app.console.support import REFUND

pytestmark = pytest.mark.slow

GIVE_FILE = """(box, [kind, name, text]) => {
    const data = new DataTransfer();
    data.items.add(new File([text], name));
    const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    box.dispatchEvent(kind === "drop" ? new DragEvent(kind, options) : new ClipboardEvent(kind, options));
}"""


def box_of(page):
    return page.get_by_role("textbox", name="Message")


async def send(page, text):
    await box_of(page).fill(text)
    await page.keyboard.press("Enter")


def picture():
    Image.new("RGB", (8, 8), "teal").save(data := io.BytesIO(), "PNG")
    return data.getvalue()


async def test_files_are_attached_dropped_and_pasted_and_a_draft_is_its_writers_alone(console, browser):
    await console.start()
    page = await browser.desktop(console.link)
    box, chips, script = box_of(page), page.locator("#attachments li"), console.site.director.script()
    async with page.expect_file_chooser() as chooser:
        await page.get_by_role("button", name="Attach files").click()
    await (await chooser.value).set_files({"name": "dot.png", "mimeType": "image/png", "buffer": picture()})
    await box.evaluate(GIVE_FILE, ["drop", "<b>.txt", "Dropped pelicans"])
    await box.evaluate(GIVE_FILE, ["paste", "notes.txt", "Pasted owls"])
    await page.locator("[type=file]").evaluate("picker => picker.dataset.mostMegabytes = 0.00001")
    await box.evaluate(GIVE_FILE, ["drop", "huge.txt", "more than ten bytes"])
    await expect(page.locator("#toast")).to_contain_text("huge.txt is larger than")
    await expect(chips).to_have_text(["dot.png Retry", "<b>.txt Retry", "notes.txt Retry"])
    await box.fill(f"/tmp is full {script.tag}")

    await page.reload()
    await expect(chips).to_have_count(3)
    await page.get_by_role("button", name="Send").click()
    await expect(page.locator(".prose").last).to_have_text(script.done)
    assert all(text in script.requests[0].transcript for text in ("Dropped pelicans", "Pasted owls", "/tmp is full"))
    await expect(page.locator(".mine .file bdi")).to_have_text(["<b>.txt", "notes.txt"])
    await expect(page.get_by_role("img", name="dot.png")).to_have_js_property("naturalWidth", 8)
    assert await page.evaluate("localStorage.length") == 0

    await box.fill("Left behind")
    await page.evaluate("""() => {
        const key = localStorage.key(0);
        localStorage.setItem(key.replace("operator", "ana"), localStorage.getItem(key));
        localStorage.removeItem(key);
    }""")
    await page.reload()
    await expect(box).to_be_empty()
    assert await page.evaluate("localStorage.length") == 0

    browser.expect_error("status of 401")
    await box.fill("Left behind")
    await page.get_by_role("button", name="Sign out").click()
    await expect(box).to_have_count(0)
    assert await page.evaluate("localStorage.length") == 0


async def test_a_failed_message_waits_for_retry_and_a_late_answer_names_its_request(console, browser):
    await console.start()
    page = await browser.desktop(console.link)
    refund, other = console.site.director.script(REFUND), console.site.director.script()
    browser.expect_error("ERR_FAILED")
    await page.route("**/chat/shop", lambda route: route.abort(), times=1)
    await send(page, f"Refund it {refund.tag}")
    await box_of(page).fill(f"Meanwhile {other.tag}")
    await expect(page.locator(".unsent")).to_contain_text("Not sent")
    await page.reload()
    await page.get_by_role("button", name="Retry").click()
    await expect(page.get_by_role("button", name="Approve")).to_be_visible()
    await expect(page.locator(".unsent")).to_have_count(0)

    await box_of(page).press("Enter")
    await expect(page.locator(".prose").last).to_have_text(other.done)
    await page.get_by_role("button", name="Approve").click()
    await expect(page.locator(".entry", has_text=refund.done).locator(".asked")).to_contain_text("Refund it")
    await expect(page.locator(".asked")).to_have_count(1)


async def test_conversations_are_started_and_found_and_earlier_messages_keep_the_place(console, browser, monkeypatch):
    def fill(tx):
        for number in range(40):
            text = "Über Pelikane" if number == 0 else f"Line {number}"
            web_messages.add(tx, "shop", f"key{number}", Reply(markdown=text), from_person=True)

    monkeypatch.setattr(views, "MESSAGES_AT_ONCE", 15)
    monkeypatch.setattr(conversations, "READ_AT_ONCE", 15)
    await console.start()
    await console.site.runtime.store.write(fill)
    page = await browser.desktop(console.link)
    reading, earlier = page.locator("[data-key=key25]"), page.get_by_role("link", name="Show earlier messages")
    await expect(page.locator("[data-key=key39]")).to_be_in_viewport()
    await earlier.scroll_into_view_if_needed()
    place = await reading.bounding_box()
    await earlier.click()
    await expect(page.locator(".entry")).to_have_count(30)
    assert await reading.bounding_box() == pytest.approx(place, abs=1)

    await page.get_by_role("link", name="New conversation").click()
    await expect(page.get_by_role("heading", name="Talk to Sam")).to_be_visible()
    await send(page, f"Plan <i>lunch {console.site.director.script().tag}")
    titles = page.locator("#conversations .title")
    await expect(titles).to_have_text(["Plan <i>lunch tag0x", "Über Pelikane"])
    await page.get_by_role("searchbox").fill("pelikan üBER")
    await expect(titles).to_have_text(["Über Pelikane"])
    await titles.click()
    await expect(page.locator("[data-key=key0]")).to_be_in_viewport()


async def test_on_a_phone_an_answer_streams_in_place_and_stop_keeps_it(console, browser):
    site, steps = console.site, asyncio.Semaphore(0)
    table = f"| {'Name' * 30} | Price |\n|-|-:|\n| tea | 3 |"
    script = site.director.script(f"{table}\n\n```\nls <dir>\n```\n\n{'More words. ' * 60}")

    async def before_chunk(_):
        await steps.acquire()

    async def stream_until(text):
        while not any(text in row.content.markdown for row in site.rows(ConsoleMessage)):
            steps.release()
            await site.advance(BETWEEN_DRAFTS)
        await expect(page.locator(".prose")).to_contain_text(text)

    site.model.before_chunk = before_chunk
    await console.start()
    page = await browser.phone(console.link, permissions=["clipboard-read", "clipboard-write"])
    for label in await page.locator("nav .name").all():
        await expect(label).to_be_in_viewport(ratio=1)
    await send(page, script.tag)
    await expect(box_of(page)).to_have_value(f"{script.tag}\n")
    await page.get_by_role("button", name="Send").tap()

    await stream_until("tea")
    await page.locator(".table").evaluate("table => table.scrollLeft = 200")
    await stream_until("More words.")
    await page.get_by_role("button", name="Stop").tap()
    await expect(page.locator(".activity")).to_have_text("Stopped.")
    site.model.before_chunk = None
    steps.release()
    await expect(page.locator(".prose")).to_contain_text("More words.")
    await expect(page.locator(".table")).to_have_js_property("scrollLeft", 200)
    await expect(page.get_by_role("cell", name="3")).to_have_css("text-align", "right")

    await page.get_by_role("button", name="Copy code").tap()
    await expect(page.locator(".copied")).to_be_visible()
    assert await page.evaluate("navigator.clipboard.readText()") == "ls <dir>"
    after = await console.ask(text="Go on")
    assert all(text in after.requests[0].transcript for text in (script.tag, "| tea | 3 |"))
    await page.get_by_role("button", name="Conversations").tap()
    await expect(page.locator("#conversations .title")).to_have_text(script.tag)
