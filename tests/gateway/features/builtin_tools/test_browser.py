"""The browser tools in headless Chromium. It can resolve no name, and its proxy can dial only loopback."""

import json
import os
import socket

import pytest

from gateway.config.builtin_tools import BuiltInToolKeys
from gateway.features.builtin_tools.chromium import IDLE_SECONDS, open_chromium
from gateway.features.builtin_tools.requirements import browser_lack
from tests.fakes import ToolCall

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        bool(browser_lack(BuiltInToolKeys())) and not os.environ.get("CI"), reason="there is no Chromium"
    ),
]

FORM = """<title>Cafe</title><h1>Menu</h1><a href="/wine">Wines</a><li data-price="3">Soup<li data-price="4">Cake
<form action="/order" target="_blank"><label>Name <input id="who" name="who" value="A"></label><button>Order</button>
</form><script>document.cookie = 'visitor=1'; document.querySelector('h1').append(' of the day')</script>"""
PROBES = """<body><img src="{inside}/admin"><iframe src="{inside}/admin"></iframe><script>
const settled = (target, ...events) => new Promise(done => events.forEach(name => target.addEventListener(name, done)))
const call = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{udp}'}}]}})
call.createDataChannel('')
Promise.allSettled([
    fetch('{inside}/admin', {{mode: 'no-cors'}}),
    fetch('/away', {{mode: 'no-cors'}}),
    settled(new WebSocket('{inside}/admin'.replace('http', 'ws')), 'open', 'error'),
    call.setLocalDescription().then(() => settled(call, 'icecandidate')),
]).then(() => document.body.insertAdjacentHTML('beforeend', '<button id="tried">tried</button>'))
</script>"""


async def test_a_conversation_browses_by_itself_and_inside_the_egress_policy(site, outside, inside):
    async def browse(room, *calls):
        turn = await site.ask(room, "ana", *(ToolCall(f"browser_{name}", arguments) for name, arguments in calls))
        assert await room.changed.until(lambda: turn.answers, 120)
        return turn.results[-len(calls) :]

    outside.serve("/", FORM, mime="text/html")
    outside.serve("/order", "<title>Thanks</title>", mime="text/html")
    outside.serve("/away", status=302, Location=inside.url("/admin", "intranet.test"))
    desk = await site.desk(tools=["browser_*"], security="dangerous")
    desk.seed["channels"] = [{"address": "discord:*", "allow": "everyone"}]
    other, home = desk.platform.room("other"), outside.url("/", "pages.test")
    await site.start()

    opened, snapshot, scraped, _, _, wrong, _, clicked = await browse(
        desk.room,
        ("navigate", {"url": home}),
        ("snapshot", {}),
        ("scrape", {"selector": "li", "limit": 1, "attributes": ["data-price"]}),
        ("screenshot", {"selector": "h1", "format": "jpeg"}),
        ("screenshot", {}),
        ("scrape", {"selector": "a[["}),
        ("type", {"selector": "#who", "text": "na"}),
        ("click", {"selector": "button", "wait_for_navigation": True}),
    )
    assert "Menu of the day" in opened and json.loads(opened)["links"] == [{"text": "Wines", "url": f"{home}wine"}]
    assert json.loads(snapshot)["controls"][0] == {"selector": "#who", "type": "text", "label": "Name"}
    assert json.loads(scraped) == [{"text": "Soup", "data-price": "3"}] and "selector is not valid" in wrong
    assert [file.name for reply in desk.room.replies for file in reply.files] == ["page.jpeg", "page.png"]
    assert json.loads(clicked) == {"url": f"{home}order?who=Ana", "title": "Thanks"}

    outside.serve("/tall", '<p style="height: 12000px">Long', mime="text/html")
    _, whole, visible = await browse(
        desk.room, ("navigate", {"url": f"{home}tall"}), ("screenshot", {"full_page": True}), ("screenshot", {})
    )
    assert "clipped" in whole and "by 10,000 of" in whole and "clipped" not in visible

    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        outside.serve("/probes", PROBES.format(inside=inside.url(), udp=udp.getsockname()[1]), mime="text/html")
        outside.seen.clear()
        unopened, _, tried, redirected, direct, local = await browse(
            other,
            ("snapshot", {}),
            ("navigate", {"url": f"{home}probes"}),
            ("click", {"selector": "#tried"}),
            ("navigate", {"url": f"{home}away"}),
            ("navigate", {"url": inside.url("/admin")}),
            ("navigate", {"url": (site.folder / "gateway.yaml").as_uri()}),
        )
        with pytest.raises(BlockingIOError):
            udp.recv(100, socket.MSG_DONTWAIT)
    assert "no page is open" in unopened and "Error" not in tried
    assert "private address" in redirected and "private address" in direct and "http://" in local
    assert not inside.seen and not [seen for seen in outside.seen if "cookie" in seen.headers]

    await desk.room.say(desk.platform.user("ana"), "new", mention=True)
    await desk.room.expect("forg")
    assert "no page is open" in (await browse(desk.room, ("snapshot", {})))[0]
    await site.advance(IDLE_SECONDS)
    await (await site.runtime.resource(open_chromium)).close_idle()
    assert "no page is open" in (await browse(other, ("snapshot", {})))[0]
