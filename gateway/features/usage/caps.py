"""The budgets that bind one person talking to one seed, and how much of each is used."""

from collections.abc import Iterable, Mapping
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

GATEWAY = "the gateway"


@dataclass(frozen=True)
class Cap:
    """One limit of a budget. `covers` has the values of `seed`, `tenant` and `person` whose rows count towards it.

    `setting` says where an operator changes it.
    """

    holder: str
    settings: DailyLimits
    covers: Mapping[str, tuple[str, ...]]
    setting: str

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
    caps = shared_caps(project, [seed], [tenant] if tenant else [])
    if caps and has_own_share(requester.id):
        caps += [share for cap in caps if (share := personal_cap(project, cap, requester.id))]
    return caps


def shared_caps(project: Project, seeds: Iterable[Seed], tenants: Iterable[str]) -> list[Cap]:
    """Those that are everybody's, the widest first."""
    settings = project.settings
    caps = [Cap(GATEWAY, settings.budget, {}, "`budget` in gateway.yaml")] if settings.budget else []
    for name in tenants:
        if budget := settings.tenants[name].budget:
            caps.append(Cap(f"the tenant {name}", budget, {"tenant": (name,)}, f"`tenants.{name}.budget`"))
    for seed in seeds:
        if budget := seed.settings.budget:
            caps.append(Cap(f"the seed {seed.id}", budget, {"seed": (seed.id,)}, "`budget` in the seed's file"))
    return caps


def has_own_share(requester: str) -> bool:
    return ":user:" in requester or is_key(requester)


def personal_cap(project: Project, shared: Cap, person: str) -> Cap | None:
    """Somebody's share of a budget, if it gives each person one."""
    if not (isinstance(shared.settings, Budget) and (share := shared.settings.per_person)):
        return None
    name = project.people.key(person)
    covers = {**shared.covers, "person": project.settings.people.get(name, (person,))}
    return Cap(f"{name} under {shared.holder}", share, covers, f"`per_person` under {shared.setting}")


def stranger_cap(project: Project, person: str) -> Cap:
    share = DailyLimits(tokens_per_day=project.settings.strangers.tokens_per_day)
    return Cap(f"the stranger {person}", share, {"person": (person,)}, "`strangers.tokens_per_day`")


def daily_caps(tx: Tx, ctx: TurnContext) -> list[Cap]:
    """Those of the budgets, and a stranger's own. A daily `per_person` takes the place of that one's default."""
    project, requester = ctx.project, ctx.requester
    caps, strangers = _budgeted(ctx), project.settings.strangers
    replaced = "tokens_per_day" not in strangers.model_fields_set and any(cap.is_personal for cap in caps)
    if replaced or not strangers.tokens_per_day:
        return caps
    if is_stranger(tx, project, ctx.seed.id, ctx.address.account, ctx.place, requester):
        caps.append(stranger_cap(project, requester.id))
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
