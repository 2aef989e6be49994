"""Usage on record follows a change of `timezone`."""

from dataclasses import replace
from datetime import datetime

import pytest

from gateway.config.budgets import DailyLimits
from gateway.features.usage import days, ledger
from gateway.features.usage.budgets import OverBudget
from gateway.features.usage.caps import Cap
from gateway.features.usage.tables import UsageDay
from gateway.llm.client.usage import ModelCall, Usage
from gateway.storage.db.tables import Note
from tests.fakes import Reply
from tests.gateway.storage.db.conftest import deployed, url  # noqa: F401

ABOUT = {"seed": "shop", "tenant": "", "person": "discord:user:1", "role": "chat"}
CALLS = {"2026-03-01T12:00:00Z": 1, "2026-03-07T18:14:59.9Z": 10, "2026-03-07T18:15:00Z": 100}
IN_KATHMANDU = {"2026-03-01": 1, "2026-03-07": 10, "2026-03-08": 100}


def moment(written):
    return datetime.fromisoformat(written).timestamp()


def record(tx, project, at, tokens):
    ledger.record(tx, project, ModelCall("m", Usage(tokens, 0, 0.5), "stop", moment(at), 1), "turn", ABOUT)


def figures(tx, project):
    """The tokens of each day, and those that count towards a budget on the last."""
    tx.now = moment("2026-03-07T20:00:00Z")
    by_day = {row["day"]: row["total_tokens"] for row in ledger.totals(tx, project, ["day"])}
    (today,) = ledger.totals(tx, project, ["seed"], project.local_time(tx.now).date())
    assert today["total_tokens"] == Cap("all", DailyLimits(), {}, "").spent(tx, project).tokens == by_day[max(by_day)]
    return by_day


@pytest.mark.usefixtures("deployed")
async def test_the_figures_are_the_same_before_while_and_after_the_days_are_summed_anew(site, room):
    await site.start()
    store, old = site.runtime.store, site.runtime.project
    new = replace(old, settings=old.settings.model_copy(update={"timezone": "Asia/Kathmandu"}))
    for at, tokens in CALLS.items():
        await store.write(record, old, at, tokens)
    assert await store.read(figures, old) == {"2026-03-01": 1, "2026-03-07": 110}
    assert await store.read(figures, new) == IN_KATHMANDU

    await store.write(days._sum_a_day, "Asia/Kathmandu")
    await store.write(record, old, "2026-03-07T19:00:00Z", 1000)  # by a process that has not reloaded yet
    expected = IN_KATHMANDU | {"2026-03-08": 1100}
    assert await store.read(figures, new) == expected

    site.runtime.project = new
    await days.follow_timezone(site.runtime.services)
    assert await store.read(figures, new) == expected == {row.day: row.prompt_tokens for row in site.rows(UsageDay)}


async def test_sums_that_an_older_release_kept_in_another_zone_are_made_anew(site, room):
    await site.start()
    for at, tokens in CALLS.items():
        await site.runtime.store.write(record, site.runtime.project, at, tokens)
    await site.runtime.store.write(lambda tx: tx.delete(Note, key="usage days"))
    site.config["timezone"] = "Asia/Kathmandu"
    await site.restart()
    await site.until(lambda: {row.day: row.prompt_tokens for row in site.rows(UsageDay)} == IN_KATHMANDU)


async def test_a_spent_budget_stays_spent_when_the_date_changes_with_the_zone(site, room, question):
    site.config |= {"timezone": "Pacific/Kiritimati", "budget": {"tokens_per_day": 1000}}
    site.director.roles["fake"] = lambda _: Reply("Done.", usage=(1000, 0))
    await site.start()
    await question()
    site.config["timezone"] = "Pacific/Honolulu"  # the same time of day, one day earlier
    await site.reload()
    with pytest.raises(OverBudget):
        await question()
