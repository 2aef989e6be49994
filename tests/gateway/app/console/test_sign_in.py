"""Links from chat, and the sessions that they start."""

import asyncio
import json
import zipfile

import pytest

from gateway.core.errors import ConfigError
from gateway.features.registry import load
from gateway.features.sign_in import links, sessions
from gateway.features.sign_in.tables import ConsoleSession, OneTimeLink
from gateway.storage.audit.keys import VARIABLE
from gateway.storage.db.tables import AuditEntry
from tests.fakes.waiting import PATIENCE
from tests.gateway.app.console.visiting import Office, cookie_of, path_in
from tests.harness.site import PLATFORMS, person

LOGIN = {"issuer": "https://id.example.org", "client_id": "console", "client_secret": "only-for-the-tests"}


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_a_link_outlasts_a_preview_works_once_and_is_shown_in_no_room(console, platform):
    office = await Office(console).start(platform)
    answer = await office.answer("ana")
    assert "http.public_url" in answer
    for _ in range(2):
        preview = await console.request("GET", path_in(answer), {})
        assert (preview.status, "Continue as" in preview.body, bool(preview.cookies)) == (200, True, False)
    tries = await asyncio.gather(*(console.request("POST", path_in(answer), {}) for _ in range(2)))
    used, spent = sorted(tries, key=lambda response: response.status)
    assert (used.status, spent.status) == (303, 410)
    assert await office.status(cookie_of(used), "/chat/shop") == 200

    await office.answer("ben", office.shop.room)
    assert not [each for each in office.shop.room.messages if path_in(str(each.raw)) and not each.only_for]
    assert not console.site.model.requests


async def test_a_stranger_gets_no_link_and_a_link_expires(console):
    office = await Office(console).start("telegram")
    office.shop.seed["channels"][1:] = [{"address": at, "allow": "everyone"} for at in ("telegram:dm", "web:shop")]
    await console.site.reload()
    assert not await office.link("zed")
    link = await office.link("noa")
    await console.site.advance(links.LIFE)
    assert (await console.request("POST", link, {})).status == 410


async def test_a_member_of_the_workspace_has_a_short_session_if_a_seed_is_open_to_all(console):
    office = await Office(console).start()
    assert not await office.link("zed")
    office.shop.seed["channels"][-1] = "web:shop"
    await console.site.reload()
    zed, ana = await office.sign_in("zed"), await office.sign_in("ana")
    assert await office.status(zed, "/chat/shop") == 200
    await console.site.advance(sessions.SHORT_LIFE)
    assert [await office.status(each, "/chat/shop") for each in (zed, ana)] == [401, 200]


async def test_without_a_console_the_answer_says_what_to_do(console):
    office = await Office(console).start()
    await console.stop()
    console.site.config["http"] = "off"
    await console.site.restart()
    assert "http: off" in await office.answer("ana")
    assert not console.site.rows(OneTimeLink)


async def test_signing_out_ends_that_session_and_its_stream_alone(console):
    office = await Office(console).start()
    laptop, phone = await office.sign_in("ana"), await office.sign_in("ana")
    async with console.stream("/chat/shop", laptop) as until:
        await until()
        assert (await console.request("POST", "/logout", laptop)).status == 303
        await office.say(phone)
        with pytest.raises(json.JSONDecodeError, match="char 0"):  # the stream has ended
            await until(lambda update: update["lists"]["messages"])
    assert [await office.status(each, "/chat/shop") for each in (laptop, phone)] == [401, 200]
    assert [each.actor for each in console.site.rows(AuditEntry, action="session.ended")] == [
        person(office.platform, "ana")
    ]


@pytest.mark.parametrize("how", ["reload", "restart"])
async def test_leaving_people_ends_a_session_for_good(console, how):
    office, site = await Office(console).start(), console.site
    ravi, ben = await office.sign_in("ravi"), await office.sign_in("ben")
    people = site.config["people"]
    for site.config["people"] in ({name: id for name, id in people.items() if name != "ravi"}, people):
        await (site.reload() if how == "reload" else console.restart(admins=["max"]))
        await site.runtime.settle()
    assert [await office.status(each) for each in (ravi, ben)] == [401, 303]


async def test_a_new_token_signs_everyone_out(console):
    office = await Office(console).start()
    (_, value) = (await office.sign_in("ana"))["Cookie"].split("=")
    await console.restart(token="another-token-0123456789")
    (name,) = (await console.request("GET", f"/?token={console.token}", {})).cookies
    assert await office.status({"Cookie": f"{name}={value}"}) == 401


async def test_no_backup_or_export_holds_a_way_in_and_erasure_and_restore_end_sessions(console):
    office, site = await Office(console).start(), console.site
    ana, ben, link = await office.sign_in("ana"), await office.sign_in("ben"), await office.link("ana")
    exported = site.cli("people", "export", "ana")
    site.cli("backup", str(file := site.folder / "monday.backup"))
    with zipfile.ZipFile(file) as backup:
        stored = b"".join(map(backup.read, backup.namelist())) + json.dumps(exported).encode()
    assert len(exported["console_sessions"]) == 1
    assert not [secret for secret in (link[-32:], ana["Cookie"].split("=")[1]) if secret.encode() in stored]

    await asyncio.wait_for(asyncio.to_thread(site.cli, "people", "erase", "ana"), PATIENCE)
    assert [await office.status(each) for each in (ana, ben)] == [401, 303]
    assert (await console.request("POST", link, {})).status == 410
    await console.stop()
    await site.stop()
    await asyncio.to_thread(site.cli, "restore", str(file))
    await console.start()
    assert [await office.status(each) for each in (ana, ben)] == [401, 401]
    assert (await console.request("POST", link, {})).status == 410


async def test_on_postgres(postgres_url, console, monkeypatch):
    monkeypatch.setenv(VARIABLE, "a long signing key for tests")
    console.site.config["database"] = postgres_url
    office = await Office(console).start()
    ravi = await office.sign_in("ravi")
    assert await office.status(ravi, "/inbox") == 200
    assert (await console.request("GET", "/login/%00", {})).status == 410
    await console.request("POST", "/logout", ravi)
    assert not console.site.rows(ConsoleSession)


@pytest.mark.parametrize(
    ("http", "fault"),
    [
        ({"login": LOGIN | {"issuer": "http://id.example.org"}}, "https://"),
        ({"login": LOGIN, "host": "0.0.0.0"}, "Set `http.public_url`"),
        ({"login": {"issuer": LOGIN["issuer"]}}, "client_id"),
        ({"admins": "everyone"}, "only `allow` takes"),
        ({"auditors": "web:user:ida"}, "web:user:EMAIL"),
    ],
)
def test_settings_that_cannot_work_are_refused(site, http, fault):
    site.seed("shop")
    site.config["http"] = http
    site.write()
    with pytest.raises(ConfigError, match=fault):
        load(site.folder / "gateway.yaml")
