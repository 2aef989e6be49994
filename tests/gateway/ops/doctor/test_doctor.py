"""`doctor` against the fakes."""

import asyncio
import json
import sys

import pytest

from channels.findings import Finding
from channels.slack.examining import OTHER_SCOPES
from gateway.core.secrets import Secrets
from gateway.features.registry import load
from gateway.ops.doctor.checks import CheckRunner
from gateway.ops.doctor.diagnose import examine
from tests.harness.site import PLATFORMS, SIGNING_KEY, Site, address
from tests.seedgate.cli.invoking import seedgate

__all__ = ["seedgate"]

SEND_MESSAGES, ATTACH_FILES = 1 << 11, 1 << 15


@pytest.fixture
async def site(tmp_path):
    async with Site(tmp_path) as site:
        site.model.behaviour = lambda request: "OK"
        yield site


async def doctor(site):
    site.write()
    return await examine(load(site.folder / "gateway.yaml"), Secrets(), 60)


def having(status, outcomes):
    return [f"{each.subject}: {each.detail}" for each in outcomes if each.status == status]


async def test_it_tries_every_place_beside_a_running_gateway_and_disturbs_nothing(site):
    desks = [await site.desk(platform, platform) for platform in PLATFORMS]
    site.config["alerts"] = [address(desk.platform.dm(desk.platform.user("ops"))) for desk in desks]
    desks[0].seed["schedules"] = [
        {"name": "n", "every": "1h", "text": "Hi", "to": address(desks[0].platform.room("n"))}
    ]
    await site.start()
    outcomes = await examine(site.runtime.project, Secrets(), 60)
    assert not having("failed", outcomes) and not having("warning", outcomes) and not site.violations
    assert len([each for each in outcomes if each.subject.startswith(tuple(f"{name}:" for name in PLATFORMS))]) == 10
    assert not [chat for desk in desks for chat in desk.platform.chats.values() if chat.messages]
    assert len(site.platforms["slack"].socket.links) == len(site.platforms["discord"].gateway.links) == 1


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_a_bad_token_is_one_failure_that_does_not_show_it(site, platform):
    await site.desk(platform)
    site.config["accounts"][platform]["token"] = token = "123456:revoked-last-week"
    outcomes = await doctor(site)
    (failure,) = having("failed", outcomes)
    assert failure.startswith(f"account {platform}") and "`token`" in failure and token not in str(outcomes)
    assert len(having("skipped", outcomes)) == 2


@pytest.mark.parametrize(
    ("platform", "id", "fix"),
    [("slack", "C0GONE", "invite the bot"), ("discord", "404", "channel's id"), ("telegram", "-404", "add the bot")],
)
async def test_a_wrong_channel_is_named_with_its_use_and_its_fix(site, platform, id, fix):
    (await site.desk(platform)).group["channels"] = [f"{platform}:{id}"]
    (failure,) = having("failed", await doctor(site))
    assert failure.startswith(f"{platform}:{id} (reviewers shop)") and fix in failure
    assert not site.platforms[platform].online and not (site.folder / ".seedgate").exists()


async def test_slack_s_app_token_and_scopes(site):
    slack = (await site.desk("slack")).platform
    slack.scopes = [scope for scope in OTHER_SCOPES if scope != "files:read"]
    site.config["accounts"]["slack"]["app_token"] = "xapp-revoked"
    outcomes = await doctor(site)
    scope, token = having("failed", outcomes)
    assert "chat:write" in scope and "`app_token`" in token and "files:read" in having("warning", outcomes)[0]


async def test_privacy_mode_fails_only_the_groups_where_a_seed_listens(site):
    desk = await site.desk("telegram")
    desk.platform.privacy_mode, desk.platform.webhook = True, "https://example.org/another"
    outcomes = await doctor(site)
    (failure,) = having("failed", outcomes)
    assert failure.startswith(address(desk.room)) and "/setprivacy" in failure
    assert "has a webhook" in having("warning", outcomes)[1] and desk.platform.webhook


async def test_a_telegram_bot_that_has_left_the_group(site):
    (await site.desk("telegram")).platform.bot_status = "left"
    assert ["not in this group" in failure for failure in having("failed", await doctor(site))] == [True, True]


async def test_discord_s_intent_endpoint_and_permissions(site):
    desk = await site.desk("discord")
    discord = desk.platform
    discord.application = {"flags": 0, "interactions_endpoint_url": "https://example.org/"}
    muted = {"id": discord.guild_id, "allow": "0", "deny": str(SEND_MESSAGES | ATTACH_FILES)}
    excepted = {"id": discord.bot.id, "allow": str(SEND_MESSAGES), "deny": "0"}
    discord.overwrites = {desk.room.id: [excepted, muted], desk.reviews.id: [muted]}
    outcomes = await doctor(site)
    endpoint, intent, channel = having("failed", outcomes)
    assert "Message Content Intent" in intent and "Interactions Endpoint URL" in endpoint
    assert channel.startswith(address(desk.reviews)) and "Send Messages" in channel
    assert "lacks Attach Files in #shop:" in having("warning", outcomes)[0]


async def test_discord_needs_no_intent_where_seeds_answer_only_mentions(site):
    desk = await site.desk("discord")
    desk.platform.application = {"flags": 0}
    desk.seed["channels"] = [{"address": address(desk.room), "respond": "mention"}, "discord:dm"]
    assert not having("failed", await doctor(site))


async def test_a_seed_may_answer_in_a_forum_but_nothing_can_be_sent_to_one(site):
    desk = await site.desk("discord")
    desk.platform.forums |= {desk.room, desk.reviews}
    (refused,) = having("failed", await doctor(site))
    assert refused.startswith(address(desk.reviews)) and "a forum holds only posts" in refused
    site.config["alerts"] = [address(desk.room)]
    assert len(having("failed", await doctor(site))) == 2


async def test_pg_dump_is_compared_with_the_server(site, postgres_url, tmp_path, monkeypatch):
    async def backups():
        return next(each for each in await doctor(site) if each.subject == "backups")

    site.seed("a")
    site.config["database"] = postgres_url
    monkeypatch.setenv("SEEDGATE_SIGNING_KEY", SIGNING_KEY)
    assert (await backups()).status == "ok"
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (await backups()).status == "warning"
    (tmp_path / "pg_dump").write_text("#!/bin/sh\necho 'pg_dump (PostgreSQL) 12.4 (Debian 12.4-1)'")
    (tmp_path / "pg_dump").chmod(0o700)
    old = await backups()
    assert old.status == "failed" and "pg_dump 12 is older than the server" in old.detail


async def test_each_model_is_asked_once_and_no_fallback_hides_a_failure(site):
    site.seed("a", models={"fallback": [site.model.settings | {"temperature": 1}]})
    site.seed("b")
    site.config["embeddings"] = site.model.settings
    assert "embeddings" in str(having("ok", await doctor(site))) and len(site.model.requests) == 2
    site.config["embeddings"] = "off"
    site.model.fail(1, 401)
    outcomes = await doctor(site)
    (failure,) = having("failed", outcomes)
    assert "`api_key`" in failure
    assert [each.subject.partition("(")[2] for each in outcomes[1:]] == ["a, b)", "a fallback)"]


async def test_another_signing_key_and_a_damaged_database(site, monkeypatch):
    site.seed("a")
    await site.start()
    await site.stop()
    monkeypatch.setenv("SEEDGATE_SIGNING_KEY", "another key than the generated one")
    assert "original key" in having("failed", await doctor(site))[0]
    (site.folder / ".seedgate/seedgate.db").write_bytes(b"not a database" * 100)
    assert "restore a backup" in having("failed", await doctor(site))[0]


async def test_servers_that_are_not_there(site):
    site.seed("a")
    site.config["tools"]["mcp"] = {"gone": {"command": [sys.executable, "-c", "pass"]}}
    site.config["chroma"] = site.model.url  # it answers, but is no Chroma
    chroma, mcp = having("failed", await doctor(site))
    assert "correct `chroma`" in chroma and "`tools.mcp.gone`" in mcp


async def test_a_check_that_hangs_or_raises_is_a_failure_with_a_fix_and_no_secret():
    async def raises() -> Finding:
        raise RuntimeError("at /bot-a-secret-token")

    examiner = CheckRunner(Secrets(["bot-a-secret-token"]), 0)
    (hung,), (raised,) = [await examiner.run("it", check, "Mend it") for check in (asyncio.Event().wait(), raises())]
    assert hung == ("it", "failed", "no answer within 0 s. Mend it")
    assert raised.status == "failed" and "secret-token" not in raised.detail and raised.detail.endswith("Mend it")


def test_the_command_exits_1_with_one_json_value(tmp_path, seedgate):
    (tmp_path / "a.yaml").write_text("instructions: Hi")
    (tmp_path / "gateway.yaml").write_text("model: local\nseeds: a.yaml\ndata_dir: a.yaml/data")
    result = seedgate("doctor", "--json", "-c", str(tmp_path / "gateway.yaml"))
    report = json.loads(result.out)
    assert (result.code, report["ok"]) == (1, False) and "`data_dir`" in report["checks"][0]["detail"]


async def test_a_refused_temperature_an_unknown_window_and_a_models_last_day_are_named(site):
    (await site.desk("telegram")).seed |= {
        "model": site.model.settings | {"name": "openai/gpt-6.2-sol", "temperature": 0.3},
        "models": {"fallback": [site.model.settings | {"name": "litellm_proxy/deployed"}]},
        "voice": {"transcribe": "openai/gpt-transcribe", "speak": "openai/tts-1"},
    }
    warnings = "\n".join(having("warning", await doctor(site)))
    assert "Remove `temperature`" in warnings and "Set `context_window`" in warnings
    assert "openai/tts-1: its provider lists 2027-01-06" in warnings and "gpt-transcribe" not in warnings
