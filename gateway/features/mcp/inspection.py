"""A server's tools for a command, which calls none of them, and the faults in the settings that name them."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial

from gateway.config.bind import bind_faults
from gateway.config.mcp import servers_covered, servers_named
from gateway.config.project import Project, Seed
from gateway.config.rule_checks import rule_faults
from gateway.config.sandbox import server_sandbox
from gateway.core.secrets import Secrets
from gateway.core.settings import suggest
from gateway.core.tool.definition import Tool, ToolError
from gateway.core.tool.execution import Result
from gateway.features.mcp import acceptance
from gateway.features.mcp.definitions import Definition, Offer, ServerDown, is_named_by, offer_of
from gateway.security.guard.rules import Rule
from gateway.storage.db.transaction import Tx


async def ask_server(project: Project, server: str, secrets: Secrets) -> Offer | str:
    """Connects once, and gives the server's tools or the cause of the failure."""
    from gateway.features.mcp.session import open_session

    settings, sandbox = project.settings.tools.mcp[server], partial(server_sandbox, project, server)
    try:
        async with open_session(
            settings, project.path.parent, secrets, on_news=lambda: None, sandbox=sandbox
        ) as session:
            return _offer(project, server, await session.definitions())
    except ServerDown as error:
        return str(error)


def last_offers(tx: Tx, project: Project) -> dict[str, Offer]:
    """What each server last listed to the gateway. One that never did has no tools. Held ones are left out."""
    offers = {server: _offer(project, server, acceptance.recall(tx, server)) for server in project.settings.tools.mcp}
    return {
        server: offer.without(acceptance.held_back(project, server, offer, acceptance.ledger_of(tx, server)))
        for server, offer in offers.items()
    }


def with_offers(project: Project, offers: Mapping[str, Offer]) -> Project:
    """Of two servers' tools with one name, that of the server written first is kept."""
    in_order = [offers[server] for server in reversed(project.settings.tools.mcp) if server in offers]
    return project.with_remote_tools({name: tool for offer in in_order for name, tool in offer.tools.items()})


def _offer(project: Project, server: str, definitions: Sequence[Definition]) -> Offer:
    return offer_of(server, project.settings.tools.mcp[server], definitions, _refuse)


async def _refuse(*_: object) -> Result:
    raise ToolError("only a running gateway calls an MCP server")


def name_faults(project: Project, offers: Mapping[str, Offer]) -> Iterator[str]:
    """What `check` has to leave until the servers in `offers` have answered. What others may supply is not judged."""
    for server, offer in offers.items():
        yield from _server_faults(project, server, offer)
    everything = list(project.code.tools.values())
    yield from _rule_faults(project, offers, "the gateway", project.settings.rules, everything)
    for name, tenant in project.settings.tenants.items():
        yield from _rule_faults(project, offers, f"the tenant `{name}`", tenant.rules, everything)
    for seed in project.seeds.values():
        yield from _listing_faults(project, offers, seed)
        yield from (f"`bind` of the seed `{seed.id}`: {problem}" for _, problem in bind_faults(project, seed, offers))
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
            covers = ", ".join(rule.tool) or rule.category or "*"
            yield f"Rule {int(index) + 1} of {owner}, for `{covers}`: {problem}" + (
                "" if problem.endswith((".", "?")) else "."
            )


def _all_answered(servers: Sequence[str], offers: Mapping[str, Offer]) -> bool:
    return bool(servers) and all(server in offers for server in servers)
