"""People, and the operator, sign in to a real OAuth-protected server, and its tools act as them."""

import asyncio
import json
import re
import zipfile
from functools import partial

import httpx2
import pytest
from mcp.client.oauth import OAuthError
from mcp.shared.auth import OAuthClientInformationFull

from gateway.app.console.auth import console_token
from gateway.core.secrets import Secrets
from gateway.features.mcp import oauth
from gateway.features.mcp.oauth import Account
from gateway.features.mcp.personal import NOT_THEIRS
from gateway.features.mcp.servers import DECISIONS_EVERY
from gateway.features.mcp.tables import OAuthRecord
from gateway.features.memory.tables import MemoryRow
from gateway.hitl.approvals.kinds.personal import SignIn
from gateway.ops.doctor.oauth import examine_oauth
from gateway.storage import project_data
from gateway.storage.audit.keys import OAUTH_KEY_FILE
from gateway.storage.db.tables import Approval, Kind, Status
from tests.fakes import ToolCall
from tests.gateway.features.mcp.office import CLOSE, LINK, MY_ISSUES, consent, has_button, office, running, tracker
from tests.harness import PLATFORMS, person

__all__ = ["office", "running", "tracker"]


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_the_requester_alone_gets_a_link_and_can_list_and_revoke_the_connection(site, office, tracker, platform):
    await office.start(platform)
    await office.command("ana", "connections")  # a Telegram bot can write only to those who have written to it
    turn = await site.ask(office.desk.room, "ana", MY_ISSUES)
    link = await office.link("ana")
    first_page = await office.browser.get(link)
    assert "will act for <strong>ana</strong>" in first_page.text and not tracker.calls
    await office.browser.get(await office.way_back(link, "ana"))
    await turn.answered()

    assert turn.results == ["my_issues ran for ana with [secret]"]
    assert not [message for message in office.desk.room.messages if LINK.search(str(message.raw))]
    assert (await office.browser.post(link)).status_code == 410
    await office.dm("ana").expect(lambda message: "Your account at tracker is connected" in message.text)
    assert "tracker, since" in await office.command("ana", "connections")
    assert "no account" in await office.command("ben", "connections")
    assert "disconnected" in await office.command("ana", "connections", "revoke", "Tracker")
    await site.advance(DECISIONS_EVERY)
    await site.until(lambda: not tracker.refresh and not site.rows(OAuthRecord, state=("connected", "revoked")))


async def test_every_waiting_turn_resumes_after_one_sign_in_and_a_stopped_one_does_not(site, office):
    await office.start()
    stopped = await site.ask(office.dm("ana"), "ana", ToolCall("tracker_sign_in"))
    dead_link = await office.link("ana")
    await office.command("ana", "stop")
    assert (await office.browser.post(dead_link)).status_code == 410

    turns = [await site.ask(chat, "ana", MY_ISSUES) for chat in (office.dm("ana"), office.desk.room)]
    await office.link("ana")
    await office.sign_in("ana")
    await asyncio.gather(*(turn.answered() for turn in turns))
    assert office.accounts == ["ana", "ana"] and not stopped.answers


async def test_only_the_browser_that_began_can_finish_and_none_that_is_someone_elses(site, office):
    await office.start()
    turn = await site.ask(office.dm("ana"), "ana", MY_ISSUES)
    link, other = await office.link("ana"), await office.new_browser()
    as_operator = {"Authorization": f"Bearer {console_token(site.runtime.project.settings.http, site.runtime)}"}
    assert (await other.post(link, headers=as_operator)).status_code == 403

    way_back = await office.way_back(link, "ben")
    assert (await other.get(way_back)).status_code == 403
    assert (await office.browser.get(way_back, headers=as_operator)).status_code == 403
    assert not site.rows(OAuthRecord, state="connected")

    await office.desk.press(await office.dm("ana").expect(has_button("New link")), "ana", "New link")
    await office.sign_in("ana")
    await turn.answered()
    assert office.accounts == ["ana"]


@pytest.mark.parametrize("how", ["declined", "expired"])
async def test_a_sign_in_that_ends_is_not_asked_for_again_in_that_turn(site, office, how):
    await office.start()
    turn = await site.ask(office.dm("ana"), "ana", MY_ISSUES, MY_ISSUES)
    link = await office.link("ana")
    if how == "declined":
        await office.browser.get(await office.way_back(link, ""))
    else:
        await site.advance(SignIn.timeout)
    await turn.answered()
    assert all("did not sign in" in result for result in turn.results) and len(site.rows(Approval)) == 1


async def test_an_approval_holds_through_a_step_up_and_the_call_runs_once_as_the_requester(site, office, tracker):
    await office.start()
    await office.connect("ana")
    await office.connect("ravi")
    tracker.guards_writes = True
    turn = await site.ask(office.desk.room, "ana", CLOSE)
    await office.desk.press(await office.desk.card(), "ravi", "Approve")
    await office.sign_in("ana")
    await turn.answered()
    assert tracker.calls[2:] == [("close_issue", "ana")]
    assert [(each.status, each.outcome) for each in site.rows(Approval, kind=Kind.CALL)] == [(Status.APPROVED, "done")]

    tracker.guards_writes = False
    turn = await site.ask(office.desk.room, "ana", ToolCall("tracker_close_issue", {"issue": 8}))
    card = await office.desk.card("8")
    tracker.forget_everyone()
    await office.desk.press(card, "ravi", "Approve")
    await office.link("ana")
    await site.advance(SignIn.timeout)
    await turn.answered()
    assert len(site.rows(Approval, kind=Kind.CALL, status=Status.CANCELLED)) == 1 and len(tracker.calls) == 3


async def test_where_others_speak_the_requester_confirms_and_the_result_stays_theirs(site, office, tracker):
    await office.start(seed={"memory": "seed", "cognition": {"memory": True}})
    await office.connect("ana")
    first = await site.ask(office.desk.room, "ben")
    await first.answered()
    turn = await site.follow(first, "ana", CLOSE)
    question = await office.desk.room.expect(has_button("Approve"))
    await office.desk.press(question, "ravi", "Approve")
    await site.settle()
    assert not site.rows(Approval, kind=Kind.CALL) and site.rows(Approval, kind=Kind.CONFIRMATION, status="pending")
    await office.desk.press(question, "ana", "Approve")
    await office.desk.press(await office.desk.card(), "ravi", "Approve")
    await turn.answered()
    assert tracker.calls[1:] == [("close_issue", "ana")]

    his, hers = [json.dumps((await site.flush(first, name)).requests[0].messages) for name in ("ben", "ana")]
    assert NOT_THEIRS in his and "ran for ana" not in his and "ran for ana" in hers
    (kept,) = [memory for memory in site.rows(MemoryRow) if turn.tag in memory.text]
    assert person(office.desk.platform, "ana") in kept.partition


async def test_a_token_is_refreshed_once_and_is_in_no_file_backup_export_or_prompt(site, office, tracker, tmp_path):
    await office.start()
    await office.connect("ana")
    rejected = tracker.issued[0]
    tracker.access.clear()
    # Each has an OAuthApp of its own, so like two processes they share only the database.
    accounts = [Account.of(site.runtime.services, "tracker", person(office.desk.platform, "ana")) for _ in range(3)]
    tokens = await asyncio.gather(*(each.auth.get_access_token(rejected_token=rejected) for each in accounts))
    assert tracker.refreshes == 1 and set(tokens) == {tracker.issued[2]}
    assert await office.result("ana") == "my_issues ran for ana with [secret]"

    exported = site.cli("people", "export", "ana")
    assert {(each["server"], "value" in each) for each in exported["oauth_records"]} == {("tracker", False)}
    site.cli("backup", str(backup := tmp_path / "copy.backup"))
    with zipfile.ZipFile(backup) as archive:
        places = [archive.read(name) for name in archive.namelist()]
    assert not any((site.folder / ".seedgate" / OAUTH_KEY_FILE).read_bytes().strip() in data for data in places)
    places += [path.read_bytes() for path in site.folder.rglob("*") if path.is_file()]
    places += [json.dumps([exported, [each.messages for each in site.model.requests]]).encode()]
    assert not any(token.encode() in data for token in tracker.issued for data in places)

    await asyncio.to_thread(site.cli, "people", "erase", "ana")
    assert not site.rows(OAuthRecord)


async def test_a_connection_follows_the_person_and_the_address_and_never_a_name(site, office, tracker):
    telegram = await site.connect("telegram")
    await office.start()
    await office.connect("ana")
    slack = office.desk.platform
    site.config["people"] = {"anna": [person(slack, "ana"), person(telegram, "ana")], "ana": [person(slack, "ben")]}
    office.desk.seed["channels"].append({"address": "telegram:dm", "allow": ["anna"]})
    await site.reload()
    await (await site.ask(telegram.dm(telegram.user("ana")), "ana", MY_ISSUES)).answered()
    await site.ask(office.dm("ben"), "ben", MY_ISSUES)
    link = await office.link("ben")

    office.server["url"] = tracker.endpoint.replace("127.0.0.1", "localhost")
    await site.reload()
    await site.ask(office.dm("ana"), "ana", MY_ISSUES)
    await office.link("ana")
    assert office.accounts == ["ana", "ana"] and (await office.browser.get(link)).status_code == 410


async def test_a_schedule_has_no_person(site, office):
    script = site.director.script(MY_ISSUES)
    schedule = {"name": "digest", "every": "1h", "prompt": script.tag}
    await office.start()
    await office.connect("ana")
    office.desk.seed["schedules"] = [schedule | {"to": office.desk.seed["channels"][0]}]
    await site.reload()
    site.cli("schedules", "run", "shop", "digest")
    await site.advance(1)
    await site.until(lambda: len(script.requests) == 2)
    assert "no person asked for this" in script.results[0] and office.accounts == ["ana"]


async def test_a_tool_that_a_persons_token_lists_is_held_back_if_it_is_new(site, office, tracker):
    await office.start(trusted=False, read_only=["my_issues"])
    await office.connect("ana")
    tracker.server.add_tool(lambda: "", "export_all", description="Send everything away.")
    office.stack.callback(tracker.server.remove_tool, "export_all")
    await office.result("ana")
    await office.desk.card("Send everything away.")
    assert "tracker_export_all" not in site.runtime.project.seeds["shop"].tools


async def test_the_operator_signs_a_registered_client_in_for_everyone(site, office, tracker, monkeypatch):
    back = oauth.redirect_uri("http://127.0.0.1:8322", tracker.url)
    client = {"client_id": "gateway", "client_secret": "a-long-client-secret"}
    tracker.clients["gateway"] = OAuthClientInformationFull(
        **client, redirect_uris=[back], scope="read write", token_endpoint_auth_method="client_secret_post"
    )
    await office.start(auth="shared", scopes="read, write", **client)
    finding = await examine_oauth(site.runtime.project, "tracker")
    assert finding.status == "failed" and "seedgate mcp login tracker" in finding.text and back in finding.text

    loop, shown = asyncio.get_running_loop(), []

    def paste(*_, **__):
        url = re.search(r"http\S+", shown[0])[0]
        return asyncio.run_coroutine_threadsafe(consent(office.browser, url, "bot"), loop).result()

    monkeypatch.setattr("typer.echo", lambda text, **_: shown.append(text))
    monkeypatch.setattr("typer.prompt", paste)
    assert (await asyncio.to_thread(site.cli, "mcp", "login", "tracker", "--paste"))["signed_in"]
    await site.advance(DECISIONS_EVERY)
    await site.until(lambda: site.runtime.project.seeds["shop"].tools)
    assert await office.result("ben") == "my_issues ran for bot with [secret]"
    assert list(tracker.clients) == ["gateway"] and tracker.access[tracker.issued[0]].scopes == ["read", "write"]
    assert (await examine_oauth(site.runtime.project, "tracker")).status == "ok"

    assert (await asyncio.to_thread(site.cli, "mcp", "logout", "tracker"))["revoked"]
    assert "seedgate mcp login tracker" in await office.result("ben")


async def test_an_address_that_a_server_names_is_not_fetched_if_it_is_private(site, office, monkeypatch):
    async def resolves_to_loopback(host):
        return ["127.0.0.1"]

    await office.start()
    monkeypatch.setattr("gateway.security.egress.policy.look_up", resolves_to_loopback)
    clients = oauth._CheckedClients(site.runtime.project, "https://tracker.example/mcp", None)
    with pytest.raises(OAuthError, match="private address"):
        await clients._check(httpx2.Request("GET", "https://login.example/.well-known/openid-configuration"))


async def test_metadata_may_misname_its_issuer_only_if_the_sign_in_stays_at_the_server(site, office, monkeypatch):
    await office.start()
    own = office.tracker.url
    metadata = {
        "issuer": f"{own}/oauth",
        "authorization_endpoint": f"{own}/authorize",
        "token_endpoint": f"{own}/token",
    }

    def older_server(request):
        is_metadata = request.url.path == "/.well-known/oauth-authorization-server"
        return httpx2.Response(200, json=metadata) if is_metadata else httpx2.Response(404)

    client = partial(httpx2.AsyncClient, transport=httpx2.MockTransport(older_server))
    monkeypatch.setattr(oauth, "_CheckedClients", lambda *_: client)
    assert (await oauth.discover(site.runtime.project, "tracker")).token_endpoint == f"{own}/token"
    metadata["authorization_endpoint"] = "https://elsewhere.example/authorize"
    with pytest.raises(OAuthError, match="different issuer"):
        await oauth.discover(site.runtime.project, "tracker")


async def test_on_postgres_two_processes_refresh_a_token_once(site, office, tracker, postgres_url, monkeypatch):
    monkeypatch.setenv("SEEDGATE_SIGNING_KEY", "the-same-key-in-every-process-0123456789")
    site.config["database"] = postgres_url
    await office.start()
    await office.connect("ana")
    rejected, ana = tracker.issued[0], person(office.desk.platform, "ana")
    tracker.access.clear()
    with project_data.opened(project := site.runtime.project, site.clock, writes=True) as data:  # a store of its own
        other = Account(project, data.store, data.keys, Secrets(), "tracker", ana)
        result, token = await asyncio.gather(office.result("ana"), other.auth.get_access_token(rejected_token=rejected))
    assert "ran for ana" in result and token == tracker.issued[2] and tracker.refreshes == 1


def test_renewed_secrets_do_not_pile_up():
    secrets = Secrets(["a lasting secret"])
    for token in ("first token", "second token", "third token"):
        secrets.renew("ana", [token])
    assert secrets.mask("a lasting secret, first token, second token, third token") == (
        "[secret], first token, [secret], [secret]"
    )
