"""Feeds and ticks in the database. A poll is claimed, and its items are noted and observed in one transaction."""

import logging
from collections.abc import Collection, Iterator, Sequence

from sqlmodel import col, select

from gateway.config.posting import FeedSettings, PostingSettings
from gateway.config.project import Project, Seed
from gateway.core.clock import UNITS, backoff
from gateway.features.proactive.posting import limits, stimuli
from gateway.features.proactive.posting.entries import Entry
from gateway.features.proactive.posting.fetching import Broken, Fetched
from gateway.features.proactive.posting.observer import observe
from gateway.features.proactive.schedules.times import times_after
from gateway.hitl.alerts import alert
from gateway.storage.audit.chain import record
from gateway.storage.db.tables.posting import PollState
from gateway.storage.db.tables.schedules import Timing
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import leases

log = logging.getLogger(__name__)

TICKS = "ticks"
MOST_NEW = 25
FORMER_MARKS = 2000  # of items that have left the feed, and may come back
LONGEST_BACKOFF = 6 * UNITS["h"]

Key = tuple[str, str]


def feeds(project: Project) -> dict[Key, FeedSettings]:
    return {
        (id, feed.key): feed for id, posting in _posters(project) for feed in posting.feeds if posting.follows(feed)
    }


def ticks(project: Project) -> dict[Key, Timing]:
    return {
        (id, TICKS): Timing(zone=project.settings.timezone, cron=posting.cron, every=posting.every)
        for id, posting in _posters(project)
        if posting.cron or posting.every
    }


def _posters(project: Project) -> Iterator[tuple[str, PostingSettings]]:
    return ((id, seed.settings.posting) for id, seed in project.seeds.items() if seed.settings.posting)


def is_needed(tx: Tx, project: Project) -> bool:
    return any(_posters(project)) or tx.count(PollState) > 0


def follow_files(tx: Tx, project: Project) -> None:
    """A feed that is removed is forgotten, so its first poll after coming back only notes what is there."""
    wanted = {key: (str(feed.every), tx.now) for key, feed in feeds(project).items()}
    wanted |= {key: (timing.model_dump_json(), _next(timing, tx.now)) for key, timing in ticks(project).items()}
    stored = {
        (row.seed, row.key): row.pace
        for row in tx.rows(PollState, select(PollState.seed, PollState.key, PollState.pace))
    }
    for seed, key in stored.keys() - wanted.keys():
        tx.delete(PollState, seed=seed, key=key)
    for (seed, key), (pace, due_at) in wanted.items():
        if (seed, key) not in stored:
            tx.insert(PollState, seed=seed, key=key, pace=pace, due_at=due_at)
        elif stored[seed, key] != pace:
            tx.update(PollState, {"seed": seed, "key": key}, pace=pace, due_at=due_at)
    for seed, _ in _posters(project):
        limits.join(tx, seed)


def rewind(tx: Tx, project: Project) -> None:
    """After the clock was set back: no feed or tick waits longer than its pace. The last tick is not made again."""
    polled, timed = feeds(project), ticks(project)
    for row in tx.find(PollState):
        if (row.seed, row.key) in polled and (row.polled_at or row.due_at) > tx.now:
            tx.update(PollState, _where(row), due_at=tx.now, polled_at=row.polled_at and tx.now)
        elif timing := timed.get((row.seed, row.key)):
            upcoming = next(time for time in times_after(timing, tx.now) if timing.every or time != row.polled_at)
            tx.update(PollState, _where(row), due_at=min(row.due_at, upcoming))
    for seed, _ in _posters(project):
        limits.join(tx, seed)


def due(tx: Tx, process: str, busy: Collection[Key]) -> list[Key]:
    query = (
        select(PollState.seed, PollState.key, PollState.owner)
        .where(col(PollState.due_at) <= tx.now)
        .order_by(col(PollState.due_at))
    )
    return [
        (row.seed, row.key)
        for row in tx.rows(PollState, query)
        if (row.seed, row.key) not in busy and _is_free(tx, row, process)
    ]


def claim(tx: Tx, key: Key, process: str) -> PollState | None:
    """It stays due until its result is stored, so the poll of a process that dies is made again at once."""
    row = tx.get(PollState, seed=key[0], key=key[1])
    if not (row and row.due_at <= tx.now and _is_free(tx, row, process)):
        return None
    tx.update(PollState, _where(row), owner=process, epoch=row.epoch + 1)
    return tx.one(PollState, seed=row.seed, key=row.key)


def tick(tx: Tx, project: Project, key: Key, timing: Timing) -> None:
    """Ticks that were missed make one."""
    if (row := tx.get(PollState, seed=key[0], key=key[1])) and row.due_at <= tx.now:
        tx.update(PollState, _where(row), due_at=_next(timing, tx.now), polled_at=row.due_at)
        observe(tx, project, project.seeds[row.seed], stimuli.tick())


def store_poll(tx: Tx, project: Project, claimed: PollState, result: Fetched | Broken, label: str) -> None:
    feed = feeds(project).get((claimed.seed, claimed.key))
    if not (feed and tx.update(PollState, _where(claimed), owner=None, polled_at=tx.now)):
        return
    if isinstance(result, Broken):
        _note_failure(tx, project, claimed, feed, result, label)
        return
    if claimed.failures:
        log.info("The feed %s of %s works again.", label, claimed.seed)
        record(tx, "feed.recovered", claimed.seed, None, feed=label)
    last = {"etag": result.etag, "modified": result.modified, "digest": result.digest}
    tx.update(PollState, _where(claimed), due_at=tx.now + feed.every, failures=0, error=None, **last)
    if result.entries is not None:
        _take_in(tx, project, project.seeds[claimed.seed], feed, claimed, result.entries)


def _take_in(
    tx: Tx, project: Project, seed: Seed, feed: FeedSettings, row: PollState, entries: Sequence[Entry]
) -> None:
    marks = dict.fromkeys(mark for entry in entries for mark in entry.marks)
    former = [mark for mark in row.seen or () if mark not in marks]
    # An answer that is empty by mistake must not make a long feed's items new again.
    kept = max(FORMER_MARKS, len(former) - len(marks))
    tx.update(PollState, _where(row), seen=(*marks, *former[:kept]))
    if row.seen is not None:
        seen = set(row.seen)
        for entry in [entry for entry in entries if seen.isdisjoint(entry.marks)][:MOST_NEW]:
            observe(tx, project, seed, stimuli.feed_item(feed, entry))


def _note_failure(tx: Tx, project: Project, row: PollState, feed: FeedSettings, broken: Broken, label: str) -> None:
    longest = max(LONGEST_BACKOFF, feed.every)
    wait = max(backoff(row.failures + 1, 2 * feed.every, longest), min(broken.retry_after, longest))
    tx.update(PollState, _where(row), due_at=tx.now + wait, failures=row.failures + 1, error=broken.cause)
    if not row.failures:
        record(tx, "feed.failed", row.seed, None, feed=label, why=broken.cause)
        advice = "It is tried again less and less often. `seedgate posts feeds` shows how it stands."
        problem = f"The feed {label} of {row.seed} cannot be read: {broken.cause.rstrip('.')}."
        alert(tx, project, f"{problem} {advice}", row.seed)


def _is_free(tx: Tx, row: PollState, process: str) -> bool:
    return row.owner in (None, process) or not leases.is_alive(tx, row.owner)


def _where(row: PollState) -> dict[str, object]:
    return {"seed": row.seed, "key": row.key, "epoch": row.epoch}


def _next(timing: Timing, now: float) -> float:
    return next(times_after(timing, now))
