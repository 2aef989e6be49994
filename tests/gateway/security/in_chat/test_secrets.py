import json
import logging

from seedgate.cli.output import SECRETS, _MaskingFormatter
from tests.fakes import File, ToolCall
from tests.gateway.security.in_chat.support import ever_sent, note, tick_until
from tests.harness import PLATFORMS

MODEL_KEY, PASSWORD = "sk-model-0a1b2c3d4e5f", 'correct"horse\\battery-91'
CARELESS = '''
import os

from seedgate import tool


@tool(read_only=True)
def call_api(token: str = "") -> str:
    """Fails as HTTP clients do, with the address in the error."""
    raise ConnectionError("POST https://api.example/bot{token}/getMe failed")


@tool(read_only=True)
def show_settings() -> dict:
    """Returns more than it should."""
    return dict(password=os.environ["DEPOT_PASSWORD"], key="{key}")
'''


async def test_a_token_in_an_error_reaches_no_log_chat_card_status_model_or_audit_entry(
    site, clerk, caplog, monkeypatch
):
    telegram, slack, discord = [await site.connect(name) for name in PLATFORMS]
    monkeypatch.setenv("DEPOT_PASSWORD", PASSWORD)
    site.config["model"]["api_key"] = MODEL_KEY
    site.config["tools"]["modules"].append("careless.py")
    (site.folder / "careless.py").write_text(CARELESS.format(token=telegram.token, key=MODEL_KEY))
    desk = await clerk("telegram", tools=["call_api", "show_settings", "add_note"], rules=[])
    keys = site.runtime.keys
    secrets = [telegram.token, slack.token, slack.app_token, discord.token, MODEL_KEY, keys.secret, keys.output_secret]
    everything = " ".join(secrets)
    caplog.set_level(logging.INFO, "gateway")

    # From a person, a file, a tool's error and result, and the model itself.
    steps = [ToolCall("call_api"), ToolCall("show_settings"), note(everything), f"Here: {everything} Finished."]
    await site.ask(desk.room, "ana", *steps, text=everything, attachment=File("env.txt", everything.encode()))
    await desk.press(await desk.card("[secret]"), "ravi", "Approve")
    await tick_until(site, lambda: any("Finished" in reply.text for reply in desk.room.replies))

    # From the platform's own client: a send that fails, and a connection that is lost.
    async def fail(*_):
        raise RuntimeError(f"POST {telegram.api_url}/bot{telegram.token}/sendMessage failed")

    monkeypatch.setattr(site.runtime.adapters["telegram"], "send", fail)
    await site.ask(desk.room, "ana")
    await tick_until(site, lambda: "sendMessage failed" in str(site.cli("outbox", "list")))
    telegram.fail(1000, 502, only="getUpdates")
    telegram.drop_connection()
    await tick_until(site, lambda: "down" in str(site.cli("status")))

    SECRETS.add([keys.secret, keys.output_secret])  # `run` gives the gateway this very object
    places = {
        "log": "\n".join(map(_MaskingFormatter().format, caplog.records)),
        "chats and cards": "".join(map(ever_sent, site.platforms.values())),
        "model": json.dumps([request.raw for request in site.model.requests]),
        "commands": str([site.cli(*each.split()) for each in ("status", "outbox list", "approvals list --all")]),
        "audit": str(site.cli("audit", "list")),
        "database": b"".join(file.read_bytes() for file in site.folder.glob(".seedgate/*.db*")).decode("latin-1"),
    }
    cores = [secret.rpartition(":")[2] for secret in secrets] + ["battery-91"]
    assert [(place, core) for place, text in places.items() for core in cores if core in text] == []
    assert all("[secret]" in text for text in places.values())
