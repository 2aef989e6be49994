"""Faults between schedules, webhooks and the other settings."""

from collections.abc import Iterator, Sequence

from gateway.config.faults import Findings
from gateway.config.project import Project, Seed
from gateway.config.schedules import tenants_among
from gateway.core.names import is_run
from gateway.core.settings import suggest
from gateway.security.guard.rules import Rule

SHORTEST_SECRET = 16


def schedule_faults(project: Project, seed: Seed) -> Findings:
    for key, entries in (("schedules", seed.settings.schedules), ("webhooks", seed.settings.webhooks)):
        names: set[str] = set()
        for index, entry in enumerate(entries):
            if entry.name in names:
                yield (key, index, "name"), f"`{entry.name}` is used twice. Rename one"
            names.add(entry.name)
            if len(tenants := sorted(tenants_among(entry.to, project.tenant))) > 1:
                problem = f"these belong to the tenants {' and '.join(tenants)}, but a run follows one tenant's rules"
                yield (key, index, "to"), f"{problem}. Write an entry for each"
    if seed.settings.webhooks and not project.settings.http:
        yield ("webhooks",), "webhooks arrive over HTTP. Remove `http: off` from gateway.yaml"


def schedule_warnings(seed: Seed) -> Findings:
    for index, schedule in enumerate(seed.settings.schedules):
        if schedule.every and schedule.timezone:
            yield ("schedules", index, "timezone"), "`every` follows no wall clock. For a time of day, use `cron`"
    for index, hook in enumerate(seed.settings.webhooks):
        if len(hook.secret.get_secret_value()) < SHORTEST_SECRET:
            yield ("webhooks", index, "secret"), f"this is easy to guess. Use at least {SHORTEST_SECRET} characters"


def unknown_runs(project: Project, rules: Sequence[Rule]) -> Findings:
    """A rule for a schedule or webhook that no seed has can never match."""
    named = [(index, name) for index, rule in enumerate(rules) for name in rule.requesters if is_run(name)]
    known = set(_runs(project)) if named else set()
    for index, name in named:
        if name not in known:
            yield (index, "requesters"), f"there is no `{name}`. {suggest(name, known, 'schedules and webhooks')}"


def _runs(project: Project) -> Iterator[str]:
    for seed in project.seeds.values():
        yield from (f"schedule:{schedule.name}" for schedule in seed.settings.schedules)
        yield from (f"webhook:{hook.name}" for hook in seed.settings.webhooks)
        yield from (f"posting:{kind}" for kind in ("feed", "tick", "reply") if seed.settings.posting)
