"""`mcp`."""

import asyncio
import secrets
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.config.mcp import LOGIN_PORT
from gateway.config.project import Project
from gateway.core.clock import Clock
from gateway.core.errors import ActionError
from gateway.core.people import OPERATOR
from gateway.core.settings import suggest
from seedgate.cli.common import AsJson, Config, load_project
from seedgate.cli.output import SECRETS, emit

if TYPE_CHECKING:
    from gateway.features.mcp.oauth import Account

app = typer.Typer()


@app.command()
def login(
    server: str,
    paste: Annotated[bool, typer.Option("--paste", help="For a machine with no browser.")] = False,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The port that the browser returns to.")] = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Sign in to a server that has `auth: shared`. A running gateway takes the account up by itself.

    On a server with `auth: person`, this account only lists the tools.

    Example: seedgate mcp login tracker
    """
    from gateway.features.mcp.oauth import Account
    from gateway.storage import project_data
    from gateway.storage.audit.chain import record

    project = _project_with(server, config)
    is_fixed = paste or project.settings.tools.mcp[server].client_id  # a registered client has one redirect URI
    base = f"http://127.0.0.1:{port or (LOGIN_PORT if is_fixed else 0)}"
    with project_data.opened(project, Clock(), writes=True) as data:
        asyncio.run(_sign_in(Account(project, data.store, data.keys, SECRETS, server, base=base), paste))
        data.store.write_now(record, "connection.made", None, OPERATOR.id, server=server, shared=True)
    emit({"server": server, "signed_in": True}, as_json, f"Signed in to {server}.")


@app.command()
def logout(server: str, config: Config = None, as_json: AsJson = False) -> None:
    """Delete a server's shared account, and ask its service to revoke the tokens.

    Example: seedgate mcp logout tracker
    """
    from gateway.features.mcp import accounts
    from gateway.features.mcp.oauth import give_up
    from gateway.storage import project_data

    project = load_project(config)
    with project_data.opened(project, Clock(), writes=True) as data:
        if not data.store.write_now(accounts.revoke, project, server, None, OPERATOR):
            raise ActionError(f"There is no shared account for `{server}`.")
        rows = [row for row in data.store.read_now(accounts.revoked) if not row.person]
        confirmed = [asyncio.run(give_up(project, data.store, data.keys, SECRETS, row)) for row in rows]
    revoked = all(confirmed)
    caveat = "" if revoked else " Its service did not confirm that the tokens are revoked, so check there."
    emit({"server": server, "revoked": revoked}, as_json, f"Signed out of {server}.{caveat}")


def _project_with(server: str, config: Config) -> Project:
    project = load_project(config)
    if server not in (servers := project.settings.tools.mcp):
        raise ActionError(f"There is no MCP server `{server}`. {suggest(server, servers, 'servers')}")
    if not servers[server].auth:
        raise ActionError(f"The MCP server `{server}` does not use OAuth. Set `auth: shared` on it first.")
    return project


async def _sign_in(account: "Account", paste: bool) -> None:
    from mcp.client.oauth import OAuthError, authorize_in_browser

    from gateway.features.mcp.oauth import cause_of

    try:
        if not paste:
            return await authorize_in_browser(account.auth)
        started = await account.start(browser := secrets.token_hex(16))
        typer.echo(f"Open this address in any browser, and sign in:\n\n{started.url}\n", err=True)
        await account.finish(browser, typer.prompt("It ends on a page that cannot load. Its address", err=True).strip())
    except OAuthError as error:
        advice = " Choose another with --port." * (error.reason == "port_unavailable")
        raise ActionError(f"Signing in to `{account.server}` failed: {cause_of(error)}.{advice}") from None
