"""The budgets that bind one person talking to one seed, and how much of each is used."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Table, func, select

from gateway.config.budgets import Budget, DailyLimits
from gateway.config.project import Project, Seed
from gateway.core.names import is_key
from gateway.core.people import Actor
from gateway.features.usage.days import usage_today
from gateway.hitl.approvals.strangers import is_stranger, is_unnamed_in_public
from gateway.llm.client.meter import Allowance, Amount
from gateway.runtime.context import TurnContext
from gateway.storage.db.transaction import Tx


@dataclass(frozen=True)
class Cap:
    """One limit of a budget. `covers` has the values of `seed`, `tenant` and `person` whose rows count towards it."""

    holder: str
    settings: DailyLimits
    covers: Mapping[str, tuple[str, ...]]

    @property
    def is_personal(self) -> bool:
        return "person" in self.covers

    @property
    def is_daily(self) -> bool:
        return self.settings.is_daily

    @property
    def allowance(self) -> Allowance:
        return Allowance(self.settings.tokens_per_day, self.settings.usd_per_day)

    def conditions(self, table: Table) -> list[ColumnElement[bool]]:
        return [table.c[name].in_(values) for name, values in self.covers.items()]

    def spent(self, tx: Tx, project: Project) -> Amount:
        """Since midnight."""
        table, today = usage_today(tx, project)
        sums = select(func.sum(table.c.prompt_tokens + table.c.completion_tokens), func.sum(table.c.cost_usd))
        tokens, usd = tx.connection.execute(sums.where(*today, *self.conditions(table))).one()
        return Amount(int(tokens or 0), usd or 0)

    def share(self, amount: Amount) -> float:
        """How much of it `amount` is, by the tighter measure."""
        return max(self.allowance.shares(amount).values(), default=0)

    def describe(self, amount: Amount) -> str:
        usd, tokens = self.allowance.usd, self.allowance.tokens
        in_dollars = [f"{dollars(amount.usd)} of {dollars(usd)}"] if usd else []
        in_tokens = [f"{amount.tokens:,} of {tokens:,} tokens"] if tokens else []
        return " and ".join(in_dollars + in_tokens)


def caps_on(project: Project, seed: Seed, tenant: str | None, requester: Actor) -> list[Cap]:
    """The widest first. A schedule or a webhook is no person, and so has no share of its own."""
    levels: list[tuple[str, Budget | None, dict[str, tuple[str, ...]]]] = [
        ("the gateway", project.settings.budget, {}),
        (f"the seed {seed.id}", seed.settings.budget, {"seed": (seed.id,)}),
    ]
    if tenant:
        levels.insert(1, (f"the tenant {tenant}", project.settings.tenants[tenant].budget, {"tenant": (tenant,)}))
    caps = [Cap(holder, budget, covers) for holder, budget, covers in levels if budget]
    if caps and (":user:" in requester.id or is_key(requester.id)):
        name = project.people.key(requester.id)
        ids = project.settings.people.get(name, (requester.id,))
        caps += [
            Cap(f"{name} under {holder}", budget.per_person, covers | {"person": ids})
            for holder, budget, covers in levels
            if budget and budget.per_person
        ]
    return caps


def daily_caps(tx: Tx, ctx: TurnContext) -> list[Cap]:
    """Those of the budgets, and a stranger's own. A daily `per_person` takes the place of that one's default."""
    project, requester = ctx.project, ctx.requester
    caps, strangers = _budgeted(ctx), project.settings.strangers
    replaced = "tokens_per_day" not in strangers.model_fields_set and any(cap.is_personal for cap in caps)
    if replaced or not strangers.tokens_per_day:
        return caps
    if is_stranger(tx, project, ctx.seed.id, ctx.address.account, ctx.place, requester):
        share = DailyLimits(tokens_per_day=strangers.tokens_per_day)
        caps.append(Cap(f"the stranger {requester.id}", share, {"person": (requester.id,)}))
    return caps


async def read_daily_caps(ctx: TurnContext) -> list[Cap]:
    """The same, with no query where the settings alone tell."""
    has_share = ctx.project.settings.strangers.tokens_per_day
    if has_share and is_unnamed_in_public(ctx.project, ctx.address.account, ctx.place, ctx.requester):
        return await ctx.store.read(daily_caps, ctx)
    return _budgeted(ctx)


def _budgeted(ctx: TurnContext) -> list[Cap]:
    caps = caps_on(ctx.project, ctx.seed, ctx.tenant, ctx.requester)
    return [cap for cap in caps if cap.is_daily]


def day_of(project: Project, moment: float) -> str:
    return project.local_time(moment).date().isoformat()


def dollars(usd: float) -> str:
    if 0 < usd < 0.0001:
        return f"${usd:.8f}"
    return f"${usd:,.2f}" if usd >= 1 or round(usd, 2) == usd else f"${usd:.4f}"
