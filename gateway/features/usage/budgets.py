"""Keeps spending under its caps, across turns and processes.

A call starts only while what is spent and what is reserved together are below every cap. It reserves the most that it
is expected to cost, so of all the calls under way only the last can pass a cap.
"""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, func, select

from gateway.agent.loop.agent import ModelDown
from gateway.config.project import Project
from gateway.features.usage.caps import Cap, day_of, read_daily_caps
from gateway.features.usage.tables import Reservation, UsageRow
from gateway.hitl.alerts import alert
from gateway.llm.client.meter import Amount
from gateway.llm.client.prices import has_price, priced
from gateway.llm.client.sdk import load_litellm
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.usage import Usage
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services
from gateway.storage.db.tables import InboxEntry, Process
from gateway.storage.db.transaction import Tx, new_id, table_of
from gateway.storage.telemetry.metrics import metrics

WARN_AT = 0.8
MAX_WAIT = 45  # seconds that a call waits for others' reservations
POLL_EVERY = 0.5  # for those of other processes
LONGEST_CALL = 3600

AUDITOR, CHAT, FALLBACK = "auditor", "chat", "fallback"


class OverBudget(ModelDown):
    """A model call that a budget refused. No call was made."""

    def __init__(self, notice: str, detail: str, advice: str = "", **values: object) -> None:
        super().__init__(detail)
        self.notice, self.advice, self.values = notice, advice, values


@dataclass(frozen=True)
class _Claim:
    """One call's claim on the budgets. It works with the settings of the moment when it was made."""

    id: str
    project: Project
    ctx: TurnContext
    caps: Sequence[Cap]
    role: str
    amount: Amount

    def take(self, tx: Tx) -> bool | OverBudget:
        """False if the caps are not reached, but calls under way may reach them."""
        owner = self.ctx.process
        _drop_lapsed(tx, owner)
        if not self._audits_an_answer(tx):
            if refusal := _refusal(tx, self.project, self.caps):
                return refusal
            if any(cap.allowance.reached(cap.spent(tx, self.project) + _reserved(tx, cap)) for cap in self.caps):
                return False
        held = {"tokens": self.amount.tokens, "usd": self.amount.usd, "expires_at": tx.now + LONGEST_CALL}
        tx.insert(Reservation, id=self.id, owner=owner, **spender(self.ctx), **held)
        return True

    def release(self, tx: Tx) -> None:
        if tx.delete(Reservation, id=self.id):
            for cap in self.caps:
                _warn(tx, self.project, cap, self.ctx.seed.id)

    def _audits_an_answer(self, tx: Tx) -> bool:
        """An answer that has been paid for is not thrown away for want of its audit."""
        turn = self.ctx.turn
        return bool(self.role == AUDITOR and turn and tx.get(UsageRow, turn=turn, role=(CHAT, FALLBACK)))


class _Releases:
    """A signal for calls that wait on a budget. `next` is set when a call of this process ends."""

    def __init__(self) -> None:
        self.next = asyncio.Event()

    def announce(self) -> None:
        self.next.set()
        self.next = asyncio.Event()


@contextlib.asynccontextmanager
async def _releases(services: Services) -> AsyncIterator[_Releases]:
    yield _Releases()


@contextlib.asynccontextmanager
async def reserved(ctx: TurnContext, role: str, model: ModelSettings, most: Usage) -> AsyncIterator[None]:
    """Raises `OverBudget`. Record the call's usage before leaving, so that one write puts it in the place of `most`."""
    if not (caps := await read_daily_caps(ctx)):
        yield
        return
    await _require_price(ctx, caps, model)
    amount = Amount(most.total_tokens, priced(model, most).cost_usd or 0)
    claim, releases = _Claim(new_id(), ctx.project, ctx, caps, role, amount), await ctx.resource(_releases)
    try:
        await _acquire(ctx, claim, releases)
        yield
    finally:
        ctx.store.write_later(claim.release)
        releases.announce()


async def refusal(ctx: TurnContext) -> OverBudget | None:
    """Why no call would be made here just now, so that a turn need not even be opened."""
    if not (caps := await read_daily_caps(ctx)):
        return None
    found = await ctx.store.read(_refusal, ctx.project, caps)
    return found and _counted(ctx, found)


def spender(ctx: TurnContext) -> dict[str, str]:
    return {"seed": ctx.seed.id, "tenant": ctx.tenant or "", "person": ctx.requester.id}


async def _acquire(services: Services, claim: _Claim, releases: _Releases) -> None:
    deadline = services.clock.monotonic() + MAX_WAIT
    while True:
        released = releases.next
        if (taken := await services.store.write(claim.take)) is True:
            return
        if not taken and services.clock.monotonic() >= deadline:
            taken = OverBudget("budget_held", "calls under way have reserved it", ModelDown.advice)
        if taken:
            raise _counted(claim.ctx, taken)
        await services.clock.wait(released, POLL_EVERY)


async def _require_price(ctx: TurnContext, caps: Sequence[Cap], model: ModelSettings) -> None:
    """`check` finds this for every model that the files name, but not for one that the environment chose."""
    if not any(cap.allowance.usd for cap in caps) or model.price or model.is_local:
        return
    await load_litellm()
    if not has_price(model):
        detail = f"{model.name} needs `price: {{input: DOLLARS, output: DOLLARS}}`, for a million tokens"
        text = f"A budget is in dollars, so a model of unknown price is not called. {detail}."
        await ctx.store.write(alert_once, ctx.project, model.name, text, ctx.seed.id)
        raise _counted(ctx, OverBudget("price_unknown", detail))


def _refusal(tx: Tx, project: Project, caps: Sequence[Cap]) -> OverBudget | None:
    for cap in caps:
        if cap.allowance.reached(amount := cap.spent(tx, project)):
            notice = "share_spent" if cap.is_personal else "budget_spent"
            return OverBudget(
                notice, f"{cap.holder} has used {cap.describe(amount)}", timezone=project.settings.timezone
            )
    return None


def _counted(ctx: TurnContext, refusal: OverBudget) -> OverBudget:
    metrics().refusals.labels(ctx.seed.id).inc()
    return refusal


def _reserved(tx: Tx, cap: Cap) -> Amount:
    held = table_of(Reservation).c
    sums = select(func.sum(held.tokens), func.sum(held.usd)).where(*cap.conditions(table_of(Reservation)))
    tokens, usd = tx.connection.execute(sums).one()
    return Amount(int(tokens or 0), usd or 0)


def _drop_lapsed(tx: Tx, own_process: str) -> None:
    held, processes = table_of(Reservation), table_of(Process).c
    alive = select(processes.id).where(processes.expires_at > tx.now)
    orphaned = (held.c.owner != own_process) & held.c.owner.not_in(alive)
    tx.connection.execute(delete(held).where(orphaned | (held.c.expires_at <= tx.now)))


def _warn(tx: Tx, project: Project, cap: Cap, seed: str) -> None:
    spent = cap.spent(tx, project)
    if (share := cap.share(spent)) >= WARN_AT:
        state = "is spent, so models are not called until midnight" if share >= 1 else f"has passed {WARN_AT:.0%}"
        text = f"Today's budget of {cap.holder} {state}: {cap.describe(spent)}."
        alert_once(tx, project, _subject(cap, is_spent=share >= 1), text, seed)


def was_reported_spent(tx: Tx, project: Project, cap: Cap) -> bool:
    return tx.get(InboxEntry, key=_key_today(tx, project, _subject(cap, is_spent=True))) is not None


def _subject(cap: Cap, is_spent: bool) -> str:
    return f"{cap.holder} {cap.describe(Amount())} {is_spent}"


def _key_today(tx: Tx, project: Project, subject: str) -> str:
    return f"budget {day_of(project, tx.now)} {hashlib.sha256(subject.encode()).hexdigest()[:16]}"


def alert_once(tx: Tx, project: Project, subject: str, text: str, seed: str) -> None:
    """Once a day for each subject, whichever process notices."""
    if not tx.get(InboxEntry, key=(key := _key_today(tx, project, subject))):
        tx.insert(InboxEntry, key=key, received_at=tx.now)
        alert(tx, project, text, seed)
