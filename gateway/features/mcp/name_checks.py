"""What `check` has to leave until a server has listed its tools."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from gateway.config.mcp import servers_covered, servers_named
from gateway.config.project import Project, Seed
from gateway.config.rule_checks import rule_faults
from gateway.core.settings import suggest
from gateway.core.tool.definition import Tool
from gateway.features.mcp.definitions import Offer, is_named_by
from gateway.security.guard.rules import Rule


def name_faults(project: Project, offers: Mapping[str, Offer]) -> Iterator[str]:
    """`offers` are of the servers that have answered. Whatever another might still supply is not judged."""
    for server, offer in offers.items():
        yield from _server_faults(project, server, offer)
    everything = list(project.code.tools.values())
    yield from _rule_faults(project, offers, "the gateway", project.settings.rules, everything)
    for name, tenant in project.settings.tenants.items():
        yield from _rule_faults(project, offers, f"the tenant `{name}`", tenant.rules, everything)
    for seed in project.seeds.values():
        yield from _listing_faults(project, offers, seed)
        yield from _rule_faults(project, offers, f"the seed `{seed.id}`", seed.settings.rules, [*seed.tools.values()])


def _server_faults(project: Project, server: str, offer: Offer) -> Iterator[str]:
    yield from offer.problems
    for name, tool in offer.tools.items():
        if project.code.tools.get(name) is not tool:
            yield f"The tool `{name}` of the MCP server `{server}` is left out: another tool has that name."
    for pattern in project.settings.tools.mcp[server].read_only:
        if not any(is_named_by(pattern, server, definition) for definition in offer.definitions):
            hint = suggest(pattern, (definition.name for definition in offer.definitions), "tools")
            yield f"`read_only` names `{pattern}`, and the MCP server `{server}` has no such tool. {hint}"


def _listing_faults(project: Project, offers: Mapping[str, Offer], seed: Seed) -> Iterator[str]:
    for pattern in seed.settings.tools:
        servers = servers_named([pattern], project.settings.tools.mcp)
        if not _all_answered(servers, offers):
            continue
        if not any(fnmatchcase(name, pattern) for name in project.code.tools):
            hint = suggest(pattern, (name for server in servers for name in offers[server].tools), "tools")
            yield f"The seed `{seed.id}` lists `{pattern}`, and the MCP server `{servers[0]}` has no such tool. {hint}"
        elif (tool := project.code.tools.get(pattern)) and (refusal := seed.policy.refusal(tool)):
            yield f"The seed `{seed.id}` lists a tool that it may not use. {refusal}"


def _rule_faults(
    project: Project, offers: Mapping[str, Offer], owner: str, rules: Sequence[Rule], tools: Sequence[Tool]
) -> Iterator[str]:
    for (index, *_), problem in rule_faults(rules, tools):
        rule = rules[int(index)]
        if _all_answered(servers_covered(rule, project.settings.tools.mcp), offers):
            yield f"Rule {int(index) + 1} of {owner}, for `{rule.tool or rule.category or '*'}`: {problem.rstrip('.')}."


def _all_answered(servers: Sequence[str], offers: Mapping[str, Offer]) -> bool:
    return bool(servers) and all(server in offers for server in servers)
