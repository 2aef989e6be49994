"""Budgets that would not hold: one in dollars with a model of unknown price, and none where anyone may talk."""

from collections.abc import Iterable

from gateway.config.budgets import Budget
from gateway.config.faults import Findings, Location
from gateway.config.memory import AUTO
from gateway.config.project import Project, Seed
from gateway.core.places import covering, place_of
from gateway.llm.client.prices import has_price


def shared_budget_faults(project: Project) -> Findings:
    """Those of the gateway and its tenants."""
    seeds = project.seeds.values()
    yield from _unpriced(project, ("budget",), project.settings.budget, seeds)
    for name, tenant in project.settings.tenants.items():
        present = (seed for seed in seeds if tenant.overlaps(seed.settings.places))
        yield from _unpriced(project, ("tenants", name, "budget"), tenant.budget, present)


def seed_budget_faults(project: Project, seed: Seed) -> Findings:
    yield from _unpriced(project, ("budget",), seed.settings.budget, [seed])


def seed_budget_warnings(project: Project, seed: Seed) -> Findings:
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
            yield (
                ("channels", index, "allow"),
                f"anyone may talk here, and no budget limits what they spend in all. {advice}",
            )


def _unpriced(project: Project, at: Location, budget: Budget | None, seeds: Iterable[Seed]) -> Findings:
    if not (budget and budget.in_dollars):
        return
    gateway, used = project.settings, []
    for settings in (seed.settings for seed in seeds):
        used += [settings.model or gateway.model, *settings.all_models]
        if (settings.memory or settings.knowledge) and gateway.embeddings and gateway.embeddings.name != AUTO:
            used.append(gateway.embeddings)
    advice = "Give it `price: {input: DOLLARS, output: DOLLARS}` for a million tokens, or use `tokens_per_day`"
    for name in dict.fromkeys(model.name for model in used if model and not has_price(model)):
        yield at, f"a budget in dollars needs the price of `{name}`, and litellm lists none. {advice}"
