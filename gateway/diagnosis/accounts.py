"""An account, and each place that the project names on it."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from channels.contract import Adapter
from channels.findings import Finding
from gateway.basics.addresses import Address
from gateway.config.project import Project
from gateway.diagnosis.checks import Examiner, Outcome, together
from gateway.places import place_of

AT_ONCE = 4  # the running gateway shares the platform's rate limits
_FIX = "Check the network, any proxy, and the account's `api_url`"


async def examine_account(examiner: Examiner, project: Project, name: str, adapter: Adapter[Any]) -> list[Outcome]:
    uses: dict[Address, list[str]] = defaultdict(list)
    for address, use in _uses(project):
        if address.account == name and not address.is_wildcard:
            uses[address].append(use)
    slots = asyncio.Semaphore(AT_ONCE)

    async def examine_place(address: Address) -> list[Outcome]:
        async with slots:
            check = adapter.examine_place(place_of(address), listens=address in project.bindings)
            return await examiner.run(_subject(address, uses[address]), check, _FIX)

    own = await examiner.run(f"account {name}", adapter.examine(), _FIX)
    if all(outcome.status == "failed" for outcome in own):
        untried = Finding("skipped", "its account has to work first")
        return own + [examiner.outcome(_subject(address, uses[address]), untried) for address in uses]
    return own + await together(map(examine_place, uses))


def _subject(address: Address, uses: Sequence[str]) -> str:
    return f"{address} ({', '.join(dict.fromkeys(uses))})"


def _uses(project: Project) -> Iterator[tuple[Address, str]]:
    settings = project.settings
    yield from ((address, f"seed {seed.id}") for address, (seed, _) in project.bindings.items())
    for name, group in settings.reviewers.items():
        yield from ((address, f"reviewers {name}") for address in group.channels)
    yield from ((address, "alerts") for address in settings.alerts)
    for name, tenant in settings.tenants.items():
        yield from ((address, f"tenant {name}") for address in tenant.channels)
    for seed in project.seeds.values():
        for poster in (*seed.settings.schedules, *seed.settings.webhooks, seed.settings.posting):
            yield from ((address, f"posts of {seed.id}") for address in (poster.to if poster else ()))
