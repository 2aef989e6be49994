"""When a schedule falls due, and what the config accepts."""

import itertools
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.features.proactive.schedules.tables import Timing
from gateway.features.proactive.schedules.times import catch_up, local, times_after
from gateway.features.proactive.schedules.tools import moment_of
from seedgate import ToolError
from tests.gateway.config.support import GATEWAY, SEED, files, folder

__all__ = ["files", "folder"]

JOB = "schedules:\n  - {name: daily, to: 'telegram:-1', prompt: Write., %s}\n"


def following(cron, zone, after, count):
    timing = Timing(zone=zone, cron=cron)
    times = times_after(timing, datetime.fromisoformat(after).timestamp())
    return [local(timing, each).isoformat(timespec="minutes") for each in itertools.islice(times, count)]


def test_a_time_that_the_clocks_skip_runs_once_just_after_the_gap():
    found = following("30 2 * * *", "Europe/Berlin", "2027-03-27T12:00+01:00", 2)
    assert found == ["2027-03-28T03:00+02:00", "2027-03-29T02:30+02:00"]


@pytest.mark.parametrize("after", ["2027-10-31T02:30+02:00", "2027-10-31T02:10+01:00"])
def test_a_time_that_the_clocks_repeat_does_not_run_again(after):
    assert following("30 2 * * *", "Europe/Berlin", after, 1) == ["2027-11-01T02:30+01:00"]


def test_midnight_does_not_skip_the_day_after_a_clock_change():
    found = following("0 0 * * *", "Europe/Berlin", "2027-03-27T12:00+01:00", 2)
    assert found == ["2027-03-28T00:00+01:00", "2027-03-29T00:00+02:00"]


@pytest.mark.parametrize(
    ("cron", "days"),
    [("0 9 * * 4", [7]), ("0 9 * * 0", [10]), ("0 9 * * 7", [10]), ("0 9 13 * fri", [8, 13, 15])],
)
def test_days_are_those_of_unix_cron(cron, days):
    found = following(cron, "UTC", "2027-01-04T12:00+00:00", len(days))
    assert found == [f"2027-01-{day:02}T09:00+00:00" for day in days]


@given(every=st.floats(2, 600), late=st.floats(0, 5000), grace=st.floats(1, 3600))
def test_catching_up_takes_a_time_within_the_grace_and_goes_on_from_the_future(every, late, grace):
    due = 1_800_000_000.123
    latest, then = catch_up(Timing(zone="UTC", every=every), due, now := due + late, grace)
    assert now < then <= now + every + 0.001
    assert latest is None or (now - grace < latest <= now and then - latest == pytest.approx(every, abs=0.001))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("in 1h30m", "2027-03-27T13:30+01:00"),
        ("15:30", "2027-03-27T15:30+01:00"),
        ("9:00", "2027-03-28T09:00+02:00"),
        ("2027-04-01 08:00", "2027-04-01T08:00+02:00"),
        ("2027-04-01T08:00Z", "2027-04-01T08:00+00:00"),
    ],
)
def test_a_reminders_time_is_local(written, meant):
    now = datetime(2027, 3, 27, 12, tzinfo=ZoneInfo("Europe/Berlin"))
    assert moment_of(written, now) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize("written", ["", "soon", "25:00", "2026-01-01T09:00", "20"])
def test_a_reminders_time_is_refused_if_it_is_past_or_unclear(written):
    with pytest.raises(ToolError):
        moment_of(written, datetime(2027, 3, 27, 12, tzinfo=ZoneInfo("UTC")))


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ("cron: 0 9 30 2 *", '"0 9 * * 1-5"'),
        ("cron: 61 9 * * *", "bad minute"),
        ("cron: 0 0 9 * * *", "five fields"),
        ("cron: '@daily', timezone: Europe/Berln", "Europe/Berlin"),
        ("cron: '@daily', every: 1h", "exactly one"),
        ("grace: 1h", "exactly one"),
        ("every: 1s", "2s or more"),
        ("every: 1h, text: Hello", "either a `prompt`"),
        ("every: 1h, approve: maybe", "true, false or auto"),
        ("at: tomorrow", "2027-01-04T09:00"),
        ("at: '2027-01-04T09:00Z', timezone: Asia/Tokyo", "offset of its own"),
    ],
)
def test_a_faulty_schedule_is_told_what_to_write(files, keys, advice):
    fault = files.fault(seed=SEED + JOB % keys)
    assert "post.yaml:4: schedules[0]" in fault and advice in fault


def test_faults_between_settings(files):
    tenants = "http: off\ntenants:\n  a: {channels: 'telegram:-1'}\n  b: {channels: 'telegram:-2'}\n"
    more = """\
  - {name: daily, every: 1h, text: Hi, to: ['telegram:-1', 'telegram:-2/5']}
webhooks: {name: hook, secret: long-enough-0123456, prompt: Explain., to: 'telegram:-1'}
rules: {tool: credit, requesters: ['schedule:dayly', 'webhook:hook'], tier: 2}
"""
    faults = files.faults(gateway=GATEWAY + tenants, seed=SEED + JOB % "every: 1h" + more)
    advice = ["used twice", "the tenants a and b", "http: off", "Did you mean `schedule:daily`?"]
    assert len(faults) == len(advice) and all(map(str.__contains__, faults, advice))
