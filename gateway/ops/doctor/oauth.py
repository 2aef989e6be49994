"""Whether anyone can sign in to an MCP server, and whether its shared account has. No token is used."""

from functools import partial

from channels.findings import Finding
from gateway.config.mcp import LOGIN_PORT
from gateway.config.project import Project
from gateway.core.threads import in_own_thread
from gateway.features.mcp import accounts
from gateway.runtime.link_addresses import url_of
from gateway.storage import project_data


async def examine_oauth(project: Project, server: str) -> Finding:
    from mcp.client.oauth import OAuthError

    from gateway.features.mcp.oauth import cause_of, discover, redirect_uri

    settings, http = project.settings.tools.mcp[server], project.settings.http
    try:
        found = await discover(project, server)
    except OAuthError as error:
        return Finding("failed", f"nobody can sign in: {cause_of(error)}. Check `tools.mcp.{server}` in gateway.yaml")
    is_personal = settings.auth == "person"
    back = redirect_uri(
        url_of(http, http.port) if is_personal and http else f"http://127.0.0.1:{LOGIN_PORT}", found.issuer
    )
    if not (settings.client_id or found.registration_endpoint):
        fix = f"Register one there with the redirect URI {back}, and set `client_id` and `client_secret`"
        return Finding("failed", f"{found.issuer} does not register clients by itself. {fix}")
    client = f". Its client needs the redirect URI {back}" if settings.client_id else ""
    if is_personal:
        return Finding("ok", f"each person signs in at {found.issuer}{client}")
    if await in_own_thread(partial(_is_signed_in, project, server)):
        return Finding("ok", f"the shared account is signed in at {found.issuer}")
    return Finding("failed", f"the shared account is not signed in. Run `seedgate mcp login {server}`{client}")


def _is_signed_in(project: Project, server: str) -> bool:
    return bool(project_data.peek(project, lambda tx: accounts.is_connected(tx, project, server, None)))
