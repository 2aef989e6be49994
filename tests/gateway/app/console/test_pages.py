import re
from html import unescape

import pytest

from channels.content import File, Reply
from channels.events import Place
from gateway.app.console import views
from gateway.hitl.alerts import alert
from gateway.runtime.outbox.messages import post
from gateway.runtime.web_messages import WebMessageStore
from gateway.storage.db.tables import ConsoleMessage
from tests.fakes.model import ToolCall
from tests.gateway.app.console.support import REFUND
from tests.harness import Hold


def buttons(page):
    return {label: value for value, label in re.findall(r'data-press="(.*?)">(.*?)<', page)}


def amounts(page):
    return re.findall(r"\$(\d+) back", page)


async def test_the_history_outlives_a_restart_and_a_thread_is_apart(console):
    await console.start()
    await console.ask("It is **blue**.", text="Which *colour*?")
    aside = await console.ask(chat="shop/aside")
    await console.restart()
    page = await console.page("/chat/shop")
    assert re.search(r"Which \*colour\*\?.*It is <strong>blue</strong>", page, re.DOTALL)
    assert aside.done not in page
    assert aside.done in await console.page("/chat/shop/aside")
    assert "blue" not in aside.requests[0].transcript


async def test_a_message_that_is_sent_again_counts_once(console):
    await console.start()
    script = console.site.director.script()
    for _ in range(2):
        await console.post("/chat/shop", id="same", text=script.tag)
        await console.site.advance(5)
    assert (len(script.requests), len(console.site.rows(ConsoleMessage))) == (1, 2)


async def test_commands_are_answered_in_the_chat(console):
    await console.start()
    await console.ask(text="I am Ana.")
    await console.ask(REFUND)
    for command in ("/stop", "/new", "/whoami"):
        await console.post("/chat/shop", text=command)
    assert "Ana" not in (await console.ask()).requests[0].transcript
    page = await console.page("/chat/shop")
    assert all(text in page for text in ("Cancelled by operator", "Starting afresh", "web:user:operator"))
    assert not buttons(page)


async def test_a_stream_shows_the_working_sign_and_then_only_what_is_new(console):
    await console.start()
    script = console.site.director.script(hold := Hold())
    async with console.stream("/chat/shop?first=0") as until:
        await console.request("POST", "/chat/shop", json={"text": script.tag})
        await until(lambda update: update["working"])
        hold.release()
        said, answer = (await until(lambda update: len(update["lists"]["messages"]) == 2))["lists"]["messages"]
    assert said["html"] is None
    assert script.done in answer["html"]


async def test_earlier_messages_come_a_page_at_a_time(console, monkeypatch):
    monkeypatch.setattr(views, "MESSAGES_AT_ONCE", 2)
    await console.start()
    first, second = await console.ask(), await console.ask()
    page = await console.page("/chat/shop")
    assert (first.done in page, second.done in page) == (False, True)
    page = await console.page("/chat/shop" + re.search(r'class="earlier" href="(.*?)"', page)[1])
    assert (first.done in page, second.done in page, "Show earlier" in page) == (True, True, False)


async def test_edit_and_send_back_ask_for_text(console):
    await console.start()
    script = await console.ask(REFUND)
    stale = buttons(await console.page("/chat/shop"))
    prompt = (await console.post("/press", value=stale["Edit"]))["prompt"]
    assert "amount: 20" in prompt["initial"]
    assert "Nothing was changed" in (await console.post("/press", value=prompt["value"], text="amount: x"))["notice"]
    assert await console.post("/press", value=prompt["value"], text="amount: 5") == {}
    assert "has been edited" in (await console.post("/press", value=stale["Approve"]))["notice"]
    await console.post("/press", value=buttons(await console.page("/inbox"))["Send back"], text="Ask for a photo")
    assert "Ask for a photo" in script.results[0]
    assert not console.site.calls("refund")


async def test_the_inbox_decides_a_request_from_a_platform_and_follows_it(console):
    site = console.site
    desk = await site.desk(name="desk", tools=["refund"], rules=[{"tool": "refund", "tier": 3}])
    await console.start()
    async with console.stream("/inbox") as until:
        script = await site.ask(desk.room, "ana", REFUND)
        (waiting,) = (await until(lambda update: update["pending"] == 1))["lists"]["pending"]
        await console.post("/press", value=buttons(waiting["html"])["Approve"])
        update = await until(lambda update: "· Done" in str(update))
    assert (update["pending"], update["lists"]["pending"], len(update["lists"]["decided"])) == (0, [], 1)
    await script.answered()
    assert site.calls("refund") == [{"order": 17, "amount": 20}]


async def test_the_inbox_is_paged_with_the_oldest_first_and_the_last_decided_on_top(console, monkeypatch):
    monkeypatch.setattr(views, "PENDING_PER_PAGE", 2)
    await console.start()
    for amount in (1, 2, 3):
        await console.ask(ToolCall("refund", {"order": 17, "amount": amount}))
        await console.site.advance(1)
    pages = [await console.page(f"/inbox?page={page}") for page in (1, 2, 99)]
    assert list(map(amounts, pages)) == [["1", "2"], ["3"], ["3"]]
    await console.post("/press", value=buttons(pages[1])["Approve"])
    await console.post("/press", value=buttons(pages[0])["Deny"])
    assert amounts(await console.page("/inbox")) == ["1", "2", "3"]


async def test_the_inbox_shows_alerts_and_each_card_once(console):
    console.site.config["reviewers"] = {"ops": {"channels": ["web:inbox"], "approvers": ["web:user:operator"]}}
    await console.start()
    await console.site.runtime.store.write(alert, console.site.runtime.project, "The <disk> is *full*")
    await console.ask(REFUND)
    page = await console.page("/inbox")
    assert "The &lt;disk&gt; is *full*" in page
    assert amounts(page) == ["20"]


async def test_a_file_is_a_download_whatever_it_claims_to_be(console):
    await console.start()
    file = File(name='a"\r\n<b>.html', data=b"<script>1</script>", mime="text/html")
    await console.site.runtime.store.write(post, "web", Place("shop"), file)
    await console.site.settle()
    download = await console.request("GET", re.search(r'href="\.\.(/files/.*?)"', await console.page("/chat/shop"))[1])
    assert (download.body, download.content_type) == ("<script>1</script>", "application/octet-stream")
    assert (download.content_disposition.type, download.content_disposition.filename) == ("attachment", file.name)


async def test_the_message_store_ignores_a_repeated_key_and_hides_what_is_taken_down(console):
    await console.start()
    board = WebMessageStore(console.site.runtime.store)
    for key, text in (("a", "kept"), ("a", "doubled"), ("b", "regretted")):
        await board.add(Place("shop"), key, Reply(markdown=text))
    await board.replace("b", None)
    assert re.findall("kept|doubled|regretted", await console.page("/chat/shop")) == ["kept"]


async def test_only_the_small_embedded_model_gets_a_warning(console, monkeypatch):
    await console.start()
    assert "small embedded model" not in await console.page("/chat/shop")
    monkeypatch.setattr("gateway.ops.reload.prepare_models", lambda *_: console.site.settle())
    console.site.seeds["shop"]["model"] = "local"
    await console.site.reload()
    assert "small embedded model" in await console.page("/chat/shop")


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/chat/shop", b'{"text": " "}', 400, "text"),
        ("POST", "/chat/shop", b"\xff", 400, "JSON"),
        ("POST", "/press", b'{"value": 1}', 400, "value"),
        ("GET", "/inbox?page=0", None, 400, "page"),
        ("GET", "/chat/shoe", None, 404, "There are: shop"),
        ("GET", "/files/none", None, 404, "no such file"),
    ],
)
async def test_bad_input_is_told_its_fault(console, method, path, body, status, cause):
    await console.start()
    refused = await console.request(method, path, data=body)
    assert (refused.status, cause in unescape(refused.body)) == (status, True)
