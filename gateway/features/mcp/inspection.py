"""A server's tools for a command, which runs beside the gateway and calls none of them."""

from collections.abc import Mapping, Sequence

from gateway.config.project import Project
from gateway.core.secrets import Secrets
from gateway.core.tool.definition import ToolError
from gateway.core.tool.execution import Result
from gateway.features.mcp import acceptance, records
from gateway.features.mcp.definitions import Definition, Offer, offer_of
from gateway.features.mcp.errors import ServerDown
from gateway.storage.db.transaction import Tx


async def ask_server(project: Project, server: str, secrets: Secrets) -> Offer | str:
    """Connects once, and gives the server's tools or the cause of the failure."""
    from gateway.features.mcp.session import open_session

    settings = project.settings.tools.mcp[server]
    try:
        async with open_session(settings, project.path.parent, secrets, on_news=lambda: None) as session:
            return _offer(project, server, await session.definitions())
    except ServerDown as error:
        return str(error)


def last_offers(tx: Tx, project: Project) -> dict[str, Offer]:
    """What each server last listed to the gateway. One that never did has no tools. Held ones are left out."""
    offers = {server: _offer(project, server, records.recall(tx, server)) for server in project.settings.tools.mcp}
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
