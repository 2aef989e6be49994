"""What each role may see and do in the console."""

import html
import itertools
import re
from unittest.mock import AsyncMock

from channels.failures import Unavailable
from gateway.app.console.access import AUDIENCES
from gateway.app.console.server import application
from gateway.storage.db.tables import AuditEntry, ConsoleMessage
from tests.fakes.model import ToolCall
from tests.gateway.app.console.support import REFUND
from tests.gateway.app.console.visiting import Office
from tests.harness.site import person
from tests.oidc.server import CLIENT

KEY = "a-key-for-the-scraper"
ADMINS = {"max"}
AUDITORS = {"ida", *ADMINS}
SIGNED_IN = {"ana", "ravi", "noa", *AUDITORS}
ANYONE = {None, *SIGNED_IN}
OPEN = {  # by the first part of the path. Whatever is not here has to be closed to all but admins.
    **dict.fromkeys(("healthz", "readyz", "platforms", "login", "logout", "oidc", "connect"), ANYONE),
    **dict.fromkeys(("", "waiting", "press", "edit", "files", "static"), SIGNED_IN),
    **dict.fromkeys(("chat", "stop", "conversations", "attach", "uploads"), SIGNED_IN),
    **dict.fromkeys(("audit", "verification", "usage", "metrics"), AUDITORS),
    **dict.fromkeys(("v1", "hooks", "oauth"), frozenset()),  # they have keys or cookies of their own
    "inbox": {"ravi", *ADMINS},
}


def every_route(console):
    """Each route of the application, with a path that leads to it."""
    app = application(console.site.service, console.site.runtime.project.settings.http, console.token, console.url)
    for route in app.router.routes():
        yield route.method.replace("*", "GET"), path_to(route.resource), app[AUDIENCES].get(route)


def path_to(resource):
    if not (pattern := resource.get_info().get("pattern")):
        return f"{resource.canonical}/logo.svg" if "directory" in resource.get_info() else resource.canonical
    guesses = ["shop", "1", *re.findall(r"\w+", pattern.pattern)]
    paths = (
        resource.canonical.format(**dict(zip(pattern.groupindex, values, strict=True)))
        for values in itertools.product(guesses, repeat=len(pattern.groupindex))
    )
    return next(filter(pattern.fullmatch, paths))


async def test_every_route_with_every_role(console, issuer):
    office = await Office(console).start(public_url="https://gate.example.org", login={"issuer": issuer, **CLIENT})
    browsers = {None: {}} | {name: await office.sign_in(name) for name in sorted(SIGNED_IN)}
    routes = sorted(every_route(console), key=lambda route: route[1] == "/logout")
    assert len(routes) > 40

    for method, path, audience in routes:
        admitted = set()
        for name, browser in browsers.items():
            status = await console.status(method, path, browser)
            assert status < 500 or path == "/readyz", (method, path, name)
            admitted |= {name} if status not in (401, 403) else set()
            if status not in (401, 403, 404) and "/chat/shop" in path:
                assert name in ("ana", "max"), (method, path)
        assert admitted == OPEN.get(path.split("/")[1], ADMINS), (method, path, audience)


async def test_chats_and_files_are_their_owners_alone(console):
    office = await Office(console).start()
    ana, ben, admin = [await office.sign_in(name) for name in ("ana", "ben", "max")]
    await console.ask(text="Gooseberry")
    await office.say(ana, ToolCall("export"), text="Pelican", chat="shop/plans")
    bens = await office.say(ben, text="Walnut", chat="shop/plans")
    (file,) = [row for row in console.site.rows(ConsoleMessage) if row.content and row.content.kind == "file"]

    paths = ("/chat/shop", "/chat/shop/plans", f"/chat/{file.chat}", f"/files/{file.key}")
    words = re.compile("Gooseberry|Pelican|Walnut|17,shipped")
    seen = [set(words.findall(await office.sees(each, *paths))) for each in (ana, ben, console.bearer)]
    assert seen == [{"Pelican", "17,shipped"}, {"Walnut"}, {"Gooseberry", "17,shipped"}]
    assert not words.search(await office.sees(admin, *paths[:3]))
    assert words.findall(bens.requests[0].transcript) == ["Walnut"]
    assert console.site.rows(AuditEntry, action="message")[-1].actor == person(office.platform, "ben")


def button(page, label="Approve"):
    return html.unescape(re.search(rf'data-press="([^"]*)"[^>]*>\s*{label}', page)[1])


async def test_an_approver_has_their_own_groups_requests_and_one_vote(console):
    office, site = await Office(console).start(group={"quorum": 2}), console.site
    ana, ravi, lex, admin = [await office.sign_in(name) for name in ("ana", "ravi", "lex", "max")]
    await office.say(ana, REFUND, text="Pelican")
    await site.ask(office.legal.room, "ben", REFUND, text="Walnut")
    card, _ = await office.shop.card(), await office.legal.card()

    inboxes = [await office.sees(each, "/inbox") for each in (ravi, lex, admin)]
    shown = [sorted(re.findall("Pelican|Walnut", page)) for page in inboxes]
    assert shown == [["Pelican"], ["Walnut"], ["Pelican", "Walnut"]]
    for browser, count in ((ana, 0), (ravi, 1), (admin, 2)):
        async with console.stream("/waiting", browser) as until:
            assert (await until())["pending"] == count
    approve = button(inboxes[0])
    assert approve not in await office.sees(ana, "/chat/shop")
    for outsider in (ana, lex):
        assert "not among" in (await console.post("/press", outsider, value=approve))["notice"]
    await office.shop.press(card, "ravi", "Approve")
    assert "already counted" in (await console.post("/press", ravi, value=approve))["notice"]
    assert not site.calls("refund")

    await console.post("/press", admin, value=approve)
    assert len(site.calls("refund")) == 1
    assert [each.actor for each in site.rows(AuditEntry, action="vote")] == [
        person(office.platform, name) for name in ("ravi", "max")
    ]
    assert ["Pelican" in await office.sees(each, "/inbox") for each in (ravi, lex)] == [True, False]


async def test_a_role_is_looked_up_for_each_request(console, monkeypatch):
    slack = await console.site.connect("slack")
    slack.user("cfo", roles=["finance"])
    office = await Office(console).start(group={"approvers": f"slack:role:{slack.role('finance')}"})
    cfo, adapter = await office.sign_in("cfo"), console.site.runtime.adapters["slack"]
    statuses = []
    for roles in (AsyncMock(side_effect=Unavailable("down")), adapter.roles, AsyncMock(return_value=frozenset())):
        monkeypatch.setattr(adapter, "roles", roles)
        statuses.append(await office.status(cfo, "/inbox"))
    assert statuses == [503, 200, 401]


async def test_an_auditor_neither_reads_nor_finds_text(console):
    office = await Office(console).start()
    ida, admin = await office.sign_in("ida"), await office.sign_in("max")
    await console.ask(REFUND, text="Pelican")
    assert "approval.opened" in await office.sees(ida, "/audit")
    assert "elican" not in await office.sees(ida, "/audit", "/usage", "/audit?action=message")
    hit, miss = [await office.sees(ida, f"/audit?q={word}") for word in ("Pelican", "Walnuts")]
    assert hit.replace("Pelican", "Walnuts") == miss
    assert "Pelican" in await office.sees(admin, "/audit?q=elica")


async def test_an_admin_acts_in_their_own_name_until_a_reload_takes_that_away(console):
    office, site = await Office(console).start(), console.site
    admin = await office.sign_in("max")
    await console.post("/seeds/legal/pause", admin)
    assert site.rows(AuditEntry, action="seed.paused")[0].actor == person(office.platform, "max")
    del site.config["http"]["admins"]
    await site.reload()
    assert await office.status(admin, "/overview") == 403
    assert "Restart" not in await console.page("/inbox")


async def test_a_key_may_be_given_the_metrics_and_nothing_else(console):
    keys = {"scraper": {"key": KEY, "metrics": True}, "crm": {"key": f"{KEY}-not", "seeds": "shop"}}
    await console.start(public_url="https://gate.example.org", keys=keys)
    tried = ((KEY, "/metrics"), (KEY, "/usage"), (f"{KEY}-not", "/metrics"))
    assert [await console.status("GET", path, {"Authorization": f"Bearer {key}"}) for key, path in tried] == [
        200,
        401,
        401,
    ]


async def test_the_staff_of_a_seed_have_its_hand_offs_and_its_reviewers_do_not(console):
    office, site = await Office(console).start(), console.site
    office.shop.seed["handoff"] = {"to": "web:inbox", "staff": ["noa"]}
    await site.reload()
    ana, noa, ravi = [await office.sign_in(name) for name in ("ana", "noa", "ravi")]
    await office.say(ana, ToolCall("hand_off", {"reason": "Pelican"}))
    assert "Pelican" not in await office.sees(ravi, "/inbox")
    reply = button(await office.sees(noa, "/inbox"), "Reply")
    await console.post("/press", noa, value=reply, text="Walnut")
    assert "Walnut" in await office.sees(ana, "/chat/shop")
