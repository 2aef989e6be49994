"""`rules replay`."""

from collections.abc import Sequence

import typer

from gateway.features.mcp.inspection import last_offers, with_offers
from gateway.ops.replay import Change, Replay, Skip, replay
from gateway.security.guard.rules import Tier
from gateway.storage import project_data
from seedgate import startup
from seedgate.cli.common import DEFAULT_CONFIG, AsJson, Config, Since, load_project, moment, open_store
from seedgate.cli.output import emit, table

app = typer.Typer()

MOST_LISTED = 50
_SKIPS: dict[Skip, str] = {
    "without_facts": "from before the guard's facts were recorded",
    "erased": "erased",
    "unknown_tool": "of tools that the files do not define",
    "damaged": "whose audit entries are damaged",
}


@app.command("replay")
def replay_(since: Since = None, config: Config = None, as_json: AsJson = False) -> None:
    """Judge past calls by the rules now in the files, and compare that with what reviewers did. It runs nothing.

    Example: seedgate rules replay --since 30d -c proposed.yaml
    """
    project = served = load_project(config, offline=True)
    if not project_data.exists(project) and config and DEFAULT_CONFIG.exists():  # a proposal in a folder of its own
        served = load_project(None, offline=True)
    with open_store(served) as store, startup.gc_paused():
        if project.settings.tools.mcp:
            project = with_offers(project, store.read_now(last_offers, project))
        found = store.read_now(replay, project, moment(project, since) if since else "")
    emit(_as_json(found) if as_json else None, as_json, "" if as_json else _as_text(found))


def _as_json(found: Replay) -> dict[str, object]:
    return {
        "calls": found.calls,
        "changed": [_row(change) for change in found.changed],
        "always_approved": _always_approved(found),
        **{skip: found.skipped[skip] for skip in _SKIPS},
    }


def _row(change: Change) -> dict[str, object]:
    return vars(change) | {"was": change.was.written, "now": change.now.written}


def _always_approved(found: Replay) -> list[dict[str, object]]:
    return [{"seed": seed, "tool": tool, "approvals": count} for seed, tool, count in found.always_approved]


def _as_text(found: Replay) -> str:
    unsafe = found.denied_but_would_run
    others = [change for change in found.changed if change.decision != "denied" or change.now >= Tier.APPROVE]
    skipped = ", ".join(f"{found.skipped[skip]:,} {words}" for skip, words in _SKIPS.items() if found.skipped[skip])
    parts = [
        _headline(found),
        unsafe and f"Denied by people, and would have run:\n{_listed(unsafe)}",
        others and f"{'Other changes' if unsafe else 'Changes'}:\n{_listed(others)}",
        found.always_approved
        and f"Reviewers always approved:\n{table(_always_approved(found), ('seed', 'tool', 'approvals'))}",
        skipped and f"Calls that could not be judged again: {skipped}.",
    ]
    return "\n\n".join(part for part in parts if isinstance(part, str) and part)


def _headline(found: Replay) -> str:
    judged = f"{_counted(found.calls, 'call')} judged again"
    if not found.changed:
        return f"{judged}. No tier would change."
    effects = [_difference(found.more(Tier.APPROVE), "card") or "As many cards"]
    effects += [_difference(found.more(Tier.REVIEW), "review"), _difference(found.more(Tier.DENY), "refusal")]
    unsafe = f"{_counted(len(found.denied_but_would_run), 'call')} that people denied would have run"
    return f"{judged}, and {len(found.changed):,} would change.\n{'; '.join([*filter(None, effects), unsafe])}."


def _difference(more: int, noun: str) -> str:
    return _counted(abs(more), f"{'more' if more > 0 else 'fewer'} {noun}") if more else ""


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(changes: Sequence[Change]) -> str:
    rows = map(_row, changes[-MOST_LISTED:])
    rest = f"\nThese are the last {MOST_LISTED} of {len(changes):,}. --json has all." * (len(changes) > MOST_LISTED)
    return table(rows, ("at", "seed", "tool", "was", "now", "decision", "arguments")) + rest
