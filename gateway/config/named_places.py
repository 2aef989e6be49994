"""Every address that a project names."""

from collections.abc import Iterator

from gateway.config.project import Project
from gateway.core.addresses import Address


def named_places(project: Project) -> Iterator[tuple[Address, str]]:
    """Each with what it is used for."""
    settings = project.settings
    yield from ((address, f"seed {seed.id}") for address, (seed, _) in project.bindings.items())
    for name, group in settings.reviewers.items():
        yield from ((address, f"reviewers {name}") for address in group.channels)
    yield from ((address, "alerts") for address in settings.alerts)
    for name, tenant in settings.tenants.items():
        yield from ((address, f"tenant {name}") for address in tenant.channels)
    for seed in project.seeds.values():
        yield from ((address, f"read by {seed.id}") for address in seed.settings.read_from)
        yield from ((address, f"posts of {seed.id}") for address in seed.settings.post_to)
        if handoff := seed.settings.handoff:
            yield handoff.to, f"hand-offs of {seed.id}"
        for poster in (*seed.settings.schedules, *seed.settings.webhooks, seed.settings.posting):
            yield from ((address, f"posts of {seed.id}") for address in (poster.to if poster else ()))
