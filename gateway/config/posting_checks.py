"""Faults between `posting` and the other settings."""

from gateway.basics.settings import suggest
from gateway.config.faults import Findings
from gateway.config.posting import PostingSettings
from gateway.config.project import Project, Seed
from gateway.config.schedules import tenants_among


def posting_faults(project: Project, seed: Seed) -> Findings:
    if not (posting := seed.settings.posting):
        return
    if len(tenants := sorted(tenants_among(posting.to, project.tenant))) > 1:
        problem = f"these belong to the tenants {' and '.join(tenants)}, but a post follows one tenant's rules"
        yield ("posting", "to"), f"{problem}. Write a seed for each"
    keys: set[str] = set()
    for index, feed in enumerate(posting.feeds):
        if feed.key in keys:
            yield ("posting", "feeds", index), "this feed is listed twice. Remove one"
        keys.add(feed.key)
    for index, name in enumerate(posting.answers):
        if fault := _answering_fault(project, seed, posting, name):
            yield ("posting", "answers", index), fault


def posting_warnings(project: Project, seed: Seed) -> Findings:
    if not (posting := seed.settings.posting):
        return
    if posting.max_per_hour > (most := project.settings.posting.max_per_hour):
        yield ("posting", "max_per_hour"), f"`posting.max_per_hour` in gateway.yaml allows only {most}"
    for index, feed in enumerate(posting.feeds):
        if not posting.follows(feed):
            problem = f"`{feed.category}` is not among `topics`, so this feed is not polled"
            yield ("posting", "feeds", index, "category"), problem


def _answering_fault(project: Project, seed: Seed, posting: PostingSettings, name: str) -> str | None:
    others = {id: each.settings.posting for id, each in project.seeds.items() if each.settings.posting}
    if name == seed.id:
        return "a seed does not answer itself. Name another"
    if not (theirs := others.get(name)):
        return f"no seed `{name}` has `posting`. {suggest(name, others.keys() - {seed.id}, 'other seeds that post')}"
    ours = tenants_among(posting.to, project.tenant)
    if foreign := tenants_among(theirs.to, project.tenant).keys() - ours.keys():
        return f"`{name}` posts for the tenant {min(foreign)}, and its posts must stay there. Remove this"
    return None
