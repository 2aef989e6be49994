"""Keys of gateway.yaml whose effect no other test shows."""

import asyncio
import json
import sys
import time

import pytest
from slack_sdk.signature import SignatureVerifier

from gateway.app.console.server import take_port
from gateway.config.gateway_file import Http
from gateway.features.builtin_tools.requirements import find_program
from gateway.features.search.embeddings import EmbeddingsDown, embedder
from gateway.features.usage.tables import UsageDay
from tests.fakes import ToolCall
from tests.fakes.waiting import PATIENCE
from tests.gateway.app.console.support import Console
from tests.gateway.config.support import GATEWAY
from tests.gateway.features.builtin_tools.bench import Bench
from tests.gateway.features.search.support import process
from tests.promises.support import entered

RECORDING = {"audio_base64": "T2dnUw=="}


async def test_a_tool_that_outlasts_the_shutdown_grace_has_an_unknown_outcome(site, monkeypatch):
    site.config["shutdown_grace"] = 0.01
    desk = await site.desk(tools=["slow_write"], rules=[{"tool": "slow_write", "tier": 1}])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("slow_write", {"gate": "a"}))
    await entered(site, "a")
    graces, close = [], site.service.worker.close
    monkeypatch.setattr(site.service.worker, "close", lambda grace: graces.append(grace) or close(grace))
    await site.restart()
    await turn.answered()
    assert graces == [0.01]
    assert "unknown" in turn.results[0].lower() and len(site.calls("slow_write")) == 1


async def test_the_data_is_kept_in_data_dir(site):
    site.config["data_dir"] = "state"
    site.seed("shop")
    await site.start()
    assert (site.folder / "state" / "seedgate.db").exists() and not (site.folder / ".seedgate").exists()


def test_seeds_are_read_from_the_listed_folders_and_files_alone(files):
    for name in ("day/early.yaml", "night/late.yaml", "night/unlisted.yaml"):
        files.put(name, "instructions: Help.")
    assert list(files.load(gateway=GATEWAY + "seeds: [day, night/late.yaml]").seeds) == ["early", "late"]


def test_the_server_listens_on_its_host(monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda address, **_: address)
    assert take_port(Http(host="gate.test", port=8000)) == ("gate.test", 8000)


async def test_a_given_token_opens_the_console_and_stays_out_of_its_link(site):
    site.seed("shop")
    await (console := Console(site)).start(token="a-token-of-our-own-choosing")
    answers = [await console.request("GET", "/inbox", headers) for headers in (console.bearer, {})]
    await console.stop()
    assert [answer.status for answer in answers] == [200, 401] and "token" not in console.link


@pytest.mark.parametrize("given", [True, False])
async def test_discord_is_dialled_at_gateway_url_or_else_where_its_api_says(site, given):
    discord = (await site.desk("discord")).platform
    if given:
        discord.gateway_url += "nothing-listens-here"
    else:
        del site.config["accounts"]["discord"]["gateway_url"]
    await site.start()
    assert discord.online


async def test_slack_by_webhook_opens_no_socket_and_believes_only_its_signing_secret(site):
    slack = (await site.desk("slack")).platform
    site.config["accounts"]["slack"] |= {"app_token": None, "delivery": "webhook", "signing_secret": "ours"}
    await (console := Console(site)).start(connected=(), public_url="https://gate.example.org")
    await site.until(lambda: site.service.supervisor.connections["slack"].state == "connected")

    async def status(secret):
        at, body = str(int(time.time())), json.dumps({"type": "url_verification", "challenge": "hello"})
        signature = SignatureVerifier(secret).generate_signature(timestamp=at, body=body)
        headers = {"Content-Type": "application/json", "X-Slack-Request-Timestamp": at, "X-Slack-Signature": signature}
        return (await console.request("POST", "/platforms/slack", headers, data=body)).status

    statuses = [await status("ours"), await status("theirs")]
    await console.stop()
    assert (statuses, slack.online) == ([200, 401], False)


def test_the_given_browser_is_the_one_to_start(files):
    tools = files.load(gateway=GATEWAY + f"  browser: {sys.executable}").settings.tools
    assert find_program(tools).samefile(sys.executable)


@pytest.mark.parametrize(
    ("vendor", "key", "tool", "arguments"),
    [
        ("elevenlabs", "speak", "text_to_speech", {"text": "Hello"}),
        ("openai", "transcribe", "speech_to_text", RECORDING),
        ("deepgram", "transcribe", "speech_to_text", RECORDING),
        ("whisper", "transcribe", "speech_to_text", RECORDING),
    ],
)
async def test_a_vendor_is_asked_for_the_given_model(folder, server, vendor, key, tool, arguments):
    (bench := Bench(folder)).vendors(server, vendor)
    bench.tools["vendors"][vendor][key] = "own-model"
    await bench.result(tool, **arguments)
    (seen,) = server.seen
    assert b"own-model" in seen.body or seen.query["model"] == "own-model"


async def test_embeddings_are_charged_at_their_price(site):
    site.config["embeddings"] = site.model.settings | {"price": {"input": 3, "output": 0}}
    site.seed("sam")
    async with process(site) as one:
        await (await embedder(one.ctx())).embed(["rye loaf"])
        await one.runtime.store.write(lambda tx: None)
        (day,) = one.rows(UsageDay)
    assert day.cost_usd == pytest.approx(3 * day.prompt_tokens / 1e6) and day.prompt_tokens


async def test_embeddings_are_given_up_after_their_timeout(site, server):
    server.routes["/embeddings"] = lambda request: asyncio.Future()
    site.config["embeddings"] = site.model.settings | {"api_base": server.url(""), "timeout": 0.01}
    site.seed("sam")
    async with process(site) as one, asyncio.timeout(PATIENCE):
        with pytest.raises(EmbeddingsDown, match=r"(?i)time"):
            await (await embedder(one.ctx())).embed(["rye loaf"])
