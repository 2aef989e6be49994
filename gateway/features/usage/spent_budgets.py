"""Which of today's budgets are used up, from the ledger."""

from collections.abc import Iterator

from sqlalchemy import Select, func, or_, select

from gateway.config.project import Project
from gateway.features.usage.budgets import was_reported_spent
from gateway.features.usage.caps import Cap, has_own_share, personal_cap, shared_caps, stranger_cap
from gateway.features.usage.days import usage_today
from gateway.llm.client.meter import Amount
from gateway.storage.db.transaction import Tx

NEARLY = 0.999  # a sum of dollars may fall just short, and `Allowance` has the last word


def today(tx: Tx, project: Project, most_people: int) -> Iterator[tuple[Cap, Amount]]:
    """Each with what it has used. Under each budget, it looks for no more than `most_people` outside `people`."""
    for cap in _candidates(tx, project, most_people):
        if cap.is_daily and cap.allowance.reached(amount := cap.spent(tx, project)):
            yield cap, amount


def _candidates(tx: Tx, project: Project, most: int) -> Iterator[Cap]:
    for shared in shared_caps(project, project.seeds.values(), project.settings.tenants):
        yield shared
        if (share := personal_cap(project, shared, "")) and share.is_daily:
            people = _heavy_users(tx, project, share, most)
            yield from filter(None, (personal_cap(project, shared, person) for person in people))
    has_strangers = any(binding.is_public for seed in project.seeds.values() for binding in seed.settings.channels)
    if has_strangers and (share := stranger_cap(project, "")).is_daily:
        # Whether somebody is a stranger depends on where they wrote, which only their turn knew.
        caps = (stranger_cap(project, person) for person in _heavy_users(tx, project, share, most))
        yield from (cap for cap in caps if was_reported_spent(tx, project, cap))


def _heavy_users(tx: Tx, project: Project, share: Cap, most: int) -> list[str]:
    """One id of each person who may have used such a share. Those in `people` may have done so under several."""
    table, conditions = usage_today(tx, project)
    sums = {"tokens": func.sum(table.c.prompt_tokens + table.c.completion_tokens), "usd": func.sum(table.c.cost_usd)}
    conditions += [table.c[name].in_(values) for name, values in share.covers.items() if name != "person"]
    most_ids = max(map(len, project.settings.people.values()), default=1)
    linked = [id for ids in project.settings.people.values() if len(ids) > 1 for id in ids]

    def reaching(part: float) -> Select[str]:
        enough = or_(*(sums[measure] >= limit * part * NEARLY for measure, limit in share.allowance.limits.items()))
        return select(table.c.person).where(*conditions).group_by(table.c.person).having(enough)

    found = tx.values(reaching(1).order_by(table.c.person).limit(most))
    found += tx.values(reaching(1 / most_ids).where(table.c.person.in_(linked))) if linked else []
    return list({project.people.key(id): id for id in found if has_own_share(id)}.values())
