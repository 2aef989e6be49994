"""Time-outs under which a busy machine changes no outcome. A test of one shortens it."""

from dataclasses import replace

from channels import platforms
from gateway.core.timeouts import Timeouts
from tests.fakes.waiting import PATIENCE

NEVER = 2 * PATIENCE  # a test has failed by then


def gateway_timeouts():
    slow = ("missed_messages", "history_step", "thread_above", "knowledge_scan", "vector_query")
    return Timeouts(**dict.fromkeys(slow, NEVER), deliveries_at_shutdown=0, stream_poll=0.05)


def unhurried(adapter):
    timeouts = adapter.timeouts
    timeouts.slack_profile = timeouts.discord_deferral = timeouts.discord_guilds = NEVER
    timeouts.discord_resume_pause = 0
    return adapter


def unhurried_platform(name):
    platform = platforms.find(name)
    return replace(platform, connect=lambda *settings: unhurried(platform.connect(*settings)))
