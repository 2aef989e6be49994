"""Attached files and the list of conversations, without a browser."""

import base64
import io
import json
import re

import pytest

from channels.content import Reply
from channels.events import Place
from gateway.app.console.auth import LARGEST_BODY
from gateway.app.console.chat import conversations, routes, uploads
from gateway.app.console.chat_client import ChatClient
from gateway.core.people import OPERATOR
from gateway.ops.privacy import retention
from gateway.runtime import web_messages
from gateway.runtime.outbox.messages import post
from gateway.storage.audit.keys import VARIABLE
from gateway.storage.db.tables import ConsoleUpload
from tests.gateway.app.console.visiting import Office
from tests.gateway.ops.privacy.support import cli, rest, tables_with


async def attach(console, data, name="notes.txt", headers=None):
    response = await console.request("POST", "/attach/shop", headers, params={"name": name}, data=io.BytesIO(data))
    return json.loads(response.body)["key"] if response.status == 200 else (response.status, response.body)


async def titles(console, query="", headers=None):
    page = await console.request("GET", "/conversations", headers, params={"q": query})
    return re.findall(r'class="title".*?>(.*?)<', page.body)


async def sweep(store, sweeps):
    for each in sweeps:
        async for batch in each.batches(store):
            await store.write(each.apply, batch)


async def test_only_an_upload_may_be_large_and_it_has_limits_too(console, monkeypatch):
    monkeypatch.setattr(routes, "LARGEST_FILE", LARGEST_BODY + 1)
    monkeypatch.setattr(uploads, "MOST_UNSENT", 2)
    await console.start()
    oldest = await attach(console, b"x" * (LARGEST_BODY + 1))
    assert await attach(console, b"x" * (LARGEST_BODY + 2)) == (413, "notes.txt is larger than 20 MB.")
    assert await attach(console, b"") == (400, "notes.txt is empty.")
    assert (await console.request("POST", "/chat/shop", json={"text": "x" * LARGEST_BODY})).status == 413

    page = await attach(console, f"<svg onload='1'>{console.token}".encode(), "a.svg")
    download = await console.request("GET", f"/uploads/{page}")
    assert download.content_type == "application/octet-stream" and console.token not in download.body
    await attach(console, b"third")
    for files, cause in (([oldest], "attach it again"), ([page] * 11, "at most 10")):
        refused = await console.request("POST", "/chat/shop", json={"text": "", "files": files})
        assert (refused.status, cause in refused.body) == (400, True)
    assert await titles(console) == []


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
async def test_files_and_titles_are_their_owners_and_are_exported_and_erased(console, database, request, monkeypatch):
    site = console.site
    if database == "postgres":
        monkeypatch.setenv(VARIABLE, "a long signing key for tests")
        site.config["database"] = request.getfixturevalue("postgres_url")
    office = await Office(console).start()
    ana, ben = await office.sign_in("ana"), await office.sign_in("ben")
    key, script = await attach(console, b"Walnuts", "Pelican.txt", ana), site.director.script()
    assert (await console.request("POST", "/chat/shop", ben, json={"text": "", "files": [key]})).status == 400
    await console.post("/chat/shop/plans", ana, text="/help")
    for _ in range(2):
        await console.post("/chat/shop/plans", ana, id="same", text=f"Größe 100% {script.tag}", files=[key])
    (asked,) = script.requests
    assert "Walnuts" in asked.transcript

    assert [await console.status("GET", f"/uploads/{key}", each) for each in (ana, ben)] == [200, 404]
    for query in ("", "GRÖSSE 100%", "pelican"):
        assert [await titles(console, query, each) for each in (ana, ben, None)] == [["Größe 100% tag0x"], [], []]
    assert await titles(console, "1%0", ana) == []

    (exported,) = (await cli(site, "people", "export", "ana"))["console_uploads"]
    assert base64.urlsafe_b64decode(exported["data"]) == b"Walnuts"
    await cli(site, "people", "erase", "ana")
    await rest(site)
    assert tables_with(site, "Größe") == tables_with(site, "Pelican") == set() and not site.rows(ConsoleUpload)


async def test_an_unsent_file_is_pruned_and_a_sent_one_expires_with_its_title(console):
    await console.start()
    site, store = console.site, console.site.runtime.store
    sent, _ = await attach(console, b"one", "sent.txt"), await attach(console, b"two")
    await console.post("/chat/shop", text="", files=[sent])
    later = site.clock.now() + retention.UNSENT + 1
    await sweep(store, retention.pruning(later))
    assert ([row.key for row in site.rows(ConsoleUpload)], await titles(console)) == ([sent], ["sent.txt"])
    await sweep(store, retention.expiring(later))
    assert (site.rows(ConsoleUpload), await titles(console)) == ([], [])


async def test_the_pages_of_the_list_reach_every_conversation(console, monkeypatch):
    def walk(tx):
        for number, chat in enumerate(["shop/a", "gone", "shop/b", "inbox", *["shop/c"] * 9, "shop", "shop/a"]):
            web_messages.add(tx, chat, str(number), Reply(markdown="hello"))
        search, found = conversations.Search(), []
        while search:
            page = conversations.find(tx, OPERATOR.id, console.site.runtime.project.seeds, search)
            found += [each.thread for each in page.conversations]
            search = page.before and conversations.Search(before=page.before)
        return list(dict.fromkeys(found))

    monkeypatch.setattr(conversations, "PER_PAGE", 2)
    monkeypatch.setattr(conversations, "READ_AT_ONCE", 4)
    await console.start()
    assert await console.site.runtime.store.write(walk) == ["a", None, "c", "b"]


async def test_an_answer_on_its_way_makes_only_its_own_conversation_busy(console):
    def busy(tx):
        post(tx, "web", Place("shop", "a"), Reply(markdown="hello"))
        return [ChatClient(console.site.runtime, Place("shop", thread)).is_busy(tx) for thread in ("a", "b", None)]

    await console.start()
    assert await console.site.runtime.store.write(busy) == [True, False, False]
