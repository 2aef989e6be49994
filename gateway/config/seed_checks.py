"""What is wrong between the keys of one seed, and which of them a stricter one overrides."""

from collections.abc import Iterable

from gateway.config.bind import bind_faults
from gateway.config.budgets import Budget
from gateway.config.cognition import soul_warnings
from gateway.config.faults import Findings, Location
from gateway.config.memory import AUTO
from gateway.config.posting import PostingSettings
from gateway.config.project import Project, Seed
from gateway.config.schedules import tenants_among
from gateway.config.source import Source
from gateway.config.wording import wording_faults
from gateway.core.places import covering, place_of
from gateway.core.settings import suggest
from gateway.llm.client.prices import has_price
from gateway.security.guard.decision import SENSITIVE_CAPABILITIES
from gateway.security.guard.rules import Tier

SHORTEST_SECRET = 16


def seed_faults(project: Project, seed: Seed, source: Source) -> Findings:
    yield from _capability_faults(project, seed, source)
    yield from _schedule_faults(project, seed)
    yield from _posting_faults(project, seed)
    yield from wording_faults(seed.settings.wording)
    yield from unpriced_models(project, ("budget",), seed.settings.budget, [seed])
    yield from seed.settings.agencies.faults(project.seeds)
    memory, cognition = seed.settings.memory, seed.settings.cognition
    if memory and memory.asks_for_mechanisms and not cognition.memory and "cognition" not in source.faulty_keys:
        yield ("memory", "mechanisms"), "these need `cognition: full`. Set that, or remove them"
    groups = project.names.groups
    if len(groups) > 1 and not seed.settings.reviewers and "reviewers" not in source.faulty_keys:
        yield ("reviewers",), f"there are several groups. Add `reviewers:` with one of {', '.join(groups)}"
    if not source.faulty_keys & {"security", "capabilities"}:
        yield from _tool_faults(project, seed)
    if "tools" not in source.faulty_keys:
        yield from bind_faults(project, seed)


def seed_warnings(project: Project, seed: Seed, source: Source) -> Findings:
    settings, level = seed.settings, seed.policy.level
    yield from _schedule_warnings(seed)
    yield from _budget_warnings(project, seed)
    yield from _posting_warnings(project, seed)
    for index, name in enumerate(settings.skills):  # a glob skips what is not eligible without a word
        if (skill := project.code.skills.get(name)) and skill.reason:
            yield ("skills", index), f"the skill `{name}` is left out: {skill.reason}"
    yield from ((("soul",), problem) for problem in soul_warnings(settings.soul))
    yield from _idle_keys(project, seed)
    if level.floor is Tier.APPROVE and any(rule.tier < Tier.APPROVE for rule in settings.rules):
        yield ("rules",), "at this level every call needs approval, whatever the rules"
    if settings.models.auditor and not level.auditor:
        yield ("models", "auditor"), "the auditor is off. Set `security.auditor: true`"
    if settings.cognition.memory and not settings.memory and "memory" not in source.faulty_keys:
        yield ("cognition",), "no exchange is stored while `memory` is off"
    if "stream" in settings.model_fields_set and settings.stream and level.auditor:
        yield ("stream",), "replies are not streamed while the auditor is on"


def _posting_faults(project: Project, seed: Seed) -> Findings:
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


def _posting_warnings(project: Project, seed: Seed) -> Findings:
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


def _idle_keys(project: Project, seed: Seed) -> Findings:
    settings = seed.settings
    if settings.emergent:
        idle = settings.emergent.idle_settings(seed.policy.level.permissions, bool(project.settings.tools.workspace))
        yield from ((("emergent", key), problem) for key, problem in idle)
    elif settings.models.judge:
        yield ("models", "judge"), "it judges forged tools, and `emergent` is off"
    if not settings.agencies.launch and settings.agencies.model_fields_set - {"launch"}:
        yield ("agencies",), "no team is launched without `launch: true`"


def _capability_faults(project: Project, seed: Seed, source: Source) -> Findings:
    if source.data and source.data.get("capabilities", ()) is None:
        yield ("capabilities",), "this is empty. Write [] to allow none, or remove the key to allow all"
    if not (seed.settings.capabilities and project.code.complete):
        return
    known = SENSITIVE_CAPABILITIES.union(*(tool.capabilities for tool in project.code.tools.values()))
    for index, name in enumerate(seed.settings.capabilities):
        if name not in known:
            hint = suggest(name, known, "capabilities")
            yield ("capabilities", index), f"no tool has the capability `{name}`. {hint}"


def _tool_faults(project: Project, seed: Seed) -> Findings:
    code = project.code
    for index, name in enumerate(seed.settings.tools):
        if name == "*" and code.complete and not code.own and not project.names.servers:
            yield ("tools", index), "`*` is the project's own tools, and it has none. Name each built-in tool"
        elif lack := code.lacking.get(name):
            yield ("tools", index), f"`{name}` is not available: {lack}"
        elif name in code.built_ins and name not in seed.policy.listed:
            yield ("tools", index), f"`{name}` comes with a setting that is off. Turn that on instead"
        elif (tool := code.tools.get(name)) and (refusal := seed.policy.refusal(tool)):
            yield ("tools", index), f"{refusal} Allow that, or remove the tool"


def _schedule_faults(project: Project, seed: Seed) -> Findings:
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


def _schedule_warnings(seed: Seed) -> Findings:
    for index, schedule in enumerate(seed.settings.schedules):
        if schedule.every and schedule.timezone:
            yield ("schedules", index, "timezone"), "`every` follows no wall clock. For a time of day, use `cron`"
    for index, hook in enumerate(seed.settings.webhooks):
        if len(hook.secret.get_secret_value()) < SHORTEST_SECRET:
            yield ("webhooks", index, "secret"), f"this is easy to guess. Use at least {SHORTEST_SECRET} characters"


def _budget_warnings(project: Project, seed: Seed) -> Findings:
    """A limit for each person is not enough, since one person can have many accounts."""
    for index, binding in enumerate(seed.settings.channels):
        at = binding.address
        tenant = project.tenant([at] if at.is_wildcard else covering(at.account, place_of(at)))
        budgets = (
            project.settings.budget,
            seed.settings.budget,
            project.settings.tenants[tenant].budget if tenant else None,
        )
        if binding.is_public and not any(budget and budget.is_daily for budget in budgets):
            advice = "Add `budget: {tokens_per_day: 5000000}` or `usd_per_day`, here or in gateway.yaml"
            problem = "anyone may talk here, and no budget limits what they spend in all"
            yield ("channels", index, "allow"), f"{problem}. {advice}"


def unpriced_models(project: Project, at: Location, budget: Budget | None, seeds: Iterable[Seed]) -> Findings:
    """A budget in dollars would not hold with a model of unknown price."""
    if not (budget and budget.in_dollars and project.names.checks_models):
        return
    gateway, used = project.settings, []
    for settings in (seed.settings for seed in seeds):
        used += [settings.model or gateway.model, *settings.all_models]
        if (settings.memory or settings.knowledge) and gateway.embeddings and gateway.embeddings.name != AUTO:
            used.append(gateway.embeddings)
    advice = "Give it `price: {input: DOLLARS, output: DOLLARS}` for a million tokens, or use `tokens_per_day`"
    for name in dict.fromkeys(model.name for model in used if model and not has_price(model)):
        yield at, f"a budget in dollars needs the price of `{name}`, and litellm lists none. {advice}"
