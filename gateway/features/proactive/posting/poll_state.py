"""Feeds and ticks in the database. A poll is claimed, and each item is noted and observed in one transaction."""

import logging
from collections.abc import Iterator, Sequence

from sqlmodel import select

from channels.backoff import backoff
from gateway.config.posting import FeedSettings, PostingSettings
from gateway.config.project import Project
from gateway.core.clock import UNITS
from gateway.features.proactive.posting import observer, stimuli
from gateway.features.proactive.posting.entries import Entry
from gateway.features.proactive.posting.fetching import Broken, Fetched
from gateway.features.proactive.posting.observer import observe
from gateway.features.proactive.posting.tables import PollState
from gateway.features.proactive.schedules.tables import Timing
from gateway.features.proactive.schedules.times import times_after
from gateway.hitl.alerts import alert
from gateway.storage.audit.chain import record
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import leases

log = logging.getLogger(__name__)

TICKS = "ticks"
ITEMS_AT_ONCE = 25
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
    paces = tx.connection.execute(select(PollState.seed, PollState.key, PollState.pace))
    stored = {(seed, key): pace for seed, key, pace in paces}
    for seed, key in stored.keys() - wanted.keys():
        tx.delete(PollState, seed=seed, key=key)
    for (seed, key), (pace, due_at) in wanted.items():
        if (seed, key) not in stored:
            tx.insert(PollState, seed=seed, key=key, pace=pace, due_at=due_at)
        elif stored[seed, key] != pace:
            tx.update(PollState, {"seed": seed, "key": key}, pace=pace, due_at=due_at)
    for seed, _ in _posters(project):
        observer.join(tx, seed)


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
        observer.join(tx, seed)


def upcoming(tx: Tx, process: str, within: float) -> dict[Key, float]:
    query = select(PollState.seed, PollState.key, PollState.owner, PollState.due_at)
    rows = tx.connection.execute(query.where(PollState.due_at <= tx.now + within)).all()
    return {(seed, key): due_at for seed, key, owner, due_at in rows if _is_free(tx, owner, process)}


def claim(tx: Tx, key: Key, process: str) -> PollState | None:
    """It stays due until its result is stored, so the poll of a process that dies is made again at once."""
    row = tx.get(PollState, seed=key[0], key=key[1])
    if not (row and row.due_at <= tx.now and _is_free(tx, row.owner, process)):
        return None
    tx.update(PollState, _where(row), owner=process, epoch=row.epoch + 1)
    return tx.one(PollState, seed=row.seed, key=row.key)


def tick(tx: Tx, project: Project, key: Key, timing: Timing) -> bool:
    """Returns whether it was due. Ticks that were missed make one."""
    if not ((row := tx.get(PollState, seed=key[0], key=key[1])) and row.due_at <= tx.now and row.seed in project.seeds):
        return False
    tx.update(PollState, _where(row), due_at=_next(timing, tx.now), polled_at=row.due_at)
    observe(tx, project, project.seeds[row.seed], stimuli.tick())
    return True


def store_poll(tx: Tx, project: Project, claimed: PollState, result: Fetched | Broken, label: str) -> bool:
    """False if new items are left for another call. Until then the feed stays claimed, and due."""
    feed = feeds(project).get((claimed.seed, claimed.key))
    if not (feed and (row := tx.get(PollState, seed=claimed.seed, key=claimed.key, epoch=claimed.epoch))):
        return True
    entries = result.entries if isinstance(result, Fetched) else None
    if entries is not None and not _take_in(tx, project, feed, row, entries):
        return False
    tx.update(PollState, _where(claimed), owner=None, polled_at=tx.now)
    if isinstance(result, Broken):
        _note_failure(tx, project, claimed, feed, result, label)
        return True
    if claimed.failures:
        log.info("The feed %s of %s works again.", label, claimed.seed)
        record(tx, "feed.recovered", claimed.seed, None, feed=label)
    last = {"etag": result.etag, "modified": result.modified, "digest": result.digest}
    tx.update(PollState, _where(claimed), due_at=tx.now + feed.every, failures=0, error=None, **last)
    return True


def _take_in(tx: Tx, project: Project, feed: FeedSettings, row: PollState, entries: Sequence[Entry]) -> bool:
    """Observe a few of the new items, so that other writers get their turn. Returns whether those were the last."""
    seen = set(row.seen or ())
    new = [] if row.seen is None else [entry for entry in entries if seen.isdisjoint(entry.marks)]
    batch, is_last = new[:ITEMS_AT_ONCE], len(new) <= ITEMS_AT_ONCE
    for entry in batch:
        observe(tx, project, project.seeds[row.seed], stimuli.feed_item(feed, entry))
    marks = dict.fromkeys(mark for entry in (entries if is_last else batch) for mark in entry.marks)
    former = [mark for mark in row.seen or () if mark not in marks]
    # An answer that is empty by mistake must not make a long feed's items new again.
    kept = max(FORMER_MARKS, len(former) - len(marks)) if is_last else None
    tx.update(PollState, _where(row), seen=(*marks, *former[:kept]))
    return is_last


def _note_failure(tx: Tx, project: Project, row: PollState, feed: FeedSettings, broken: Broken, label: str) -> None:
    longest = max(LONGEST_BACKOFF, feed.every)
    wait = max(backoff(row.failures + 1, 2 * feed.every, longest), min(broken.retry_after, longest))
    tx.update(PollState, _where(row), due_at=tx.now + wait, failures=row.failures + 1, error=broken.cause)
    if not row.failures:
        record(tx, "feed.failed", row.seed, None, feed=label, why=broken.cause)
        advice = "It is tried again less and less often. `seedgate posts feeds` shows how it stands."
        problem = f"The feed {label} of {row.seed} cannot be read: {broken.cause.rstrip('.')}."
        alert(tx, project, f"{problem} {advice}", row.seed)


def _is_free(tx: Tx, owner: str | None, process: str) -> bool:
    return owner in (None, process) or not leases.is_alive(tx, owner)


def _where(row: PollState) -> dict[str, object]:
    return {"seed": row.seed, "key": row.key, "epoch": row.epoch}


def _next(timing: Timing, now: float) -> float:
    return next(times_after(timing, now))
