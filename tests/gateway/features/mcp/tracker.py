"""An issue tracker behind OAuth: the MCP SDK's own server and authorization server, over uvicorn in a thread.

Its consent page is `/consent`, which takes the account's name as a parameter. It lists no tool without a token.
"""

import contextlib
import secrets
import socket
import threading
import time

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken
from mcp_types import ToolAnnotations
from starlette.datastructures import Headers
from starlette.responses import RedirectResponse, Response

SCOPES = ["read", "write"]


class Tracker:
    """`calls` has the tool and the account of each call that ran. With `guards_writes`, closing needs a scope."""

    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.endpoint = f"{self.url}/mcp"
        self.server = self._server()
        self._app = self.server.streamable_http_app(json_response=True)
        self.reset()

    def reset(self):
        self.calls, self.issued, self.refreshes, self.guards_writes = [], [], 0, False
        self.clients, self.asked, self.codes, self.access, self.refresh = {}, {}, {}, {}, {}

    def forget_everyone(self):
        self.access.clear()
        self.refresh.clear()

    def _server(self):
        settings = AuthSettings(
            issuer_url=self.url,
            resource_server_url=self.endpoint,
            validate_token_resource=True,
            required_scopes=["read"],
            client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=SCOPES),
            revocation_options=RevocationOptions(enabled=True),
        )
        server = MCPServer("tracker", auth_server_provider=self, auth=settings, log_level=None)

        def ran(tool):
            self.calls.append((tool, get_access_token().subject))
            return f"{tool} ran for {get_access_token().subject} with {get_access_token().token}"

        @server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
        async def my_issues() -> str:
            """List your issues."""
            return ran("my_issues")

        @server.tool()
        async def close_issue(issue: int) -> str:
            """Close an issue."""
            return ran("close_issue")

        @server.custom_route("/consent", ["GET"])
        async def consent(request):
            client, asked = self.asked[request.query_params["id"]]
            answer = {"error": "access_denied"}
            if account := request.query_params.get("account"):
                answer = {"code": (code := secrets.token_hex(16))}
                given = asked.model_dump(exclude={"state", "scopes"}) | {"scopes": asked.scopes or ["read"]}
                self.codes[code] = AuthorizationCode(
                    code=code, client_id=client.client_id, subject=account, expires_at=time.time() + 600, **given
                )
            return RedirectResponse(construct_redirect_uri(str(asked.redirect_uri), state=asked.state, **answer))

        return server

    async def __call__(self, scope, receive, send):
        headers = Headers(raw=scope.get("headers", []))
        token = self.access.get(headers.get("authorization", "").removeprefix("Bearer "))
        if self.guards_writes and headers.get("mcp-name") == "close_issue" and token and "write" not in token.scopes:
            challenge = {"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="read write"'}
            return await Response(status_code=403, headers=challenge)(scope, receive, send)
        return await self._app(scope, receive, send)

    # What the SDK's authorization server asks of its provider

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        self.asked[id := secrets.token_hex(8)] = client, params
        return f"{self.url}/consent?id={id}"

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return self._issue(code)

    async def load_refresh_token(self, client, token):
        return self.refresh.get(token)

    async def exchange_refresh_token(self, client, token, scopes):
        self.refreshes += 1
        return self._issue(self.refresh.pop(token.token))

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        for tokens in (self.access, self.refresh):
            for each in [each for each in tokens.values() if each.subject == token.subject]:
                del tokens[each.token]

    def _issue(self, grant):
        about = grant.model_dump(include={"client_id", "scopes", "resource", "subject"})
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        self.access[access], self.refresh[refresh] = (
            AccessToken(token=access, **about),
            RefreshToken(token=refresh, **about),
        )
        self.issued += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600, scope=" ".join(grant.scopes))


@contextlib.contextmanager
def running_tracker():
    """The port listens at once, so requests wait in its backlog until the server has started."""
    with socket.create_server(("127.0.0.1", 0)) as port:
        tracker = Tracker(port.getsockname()[1])
        options = {"interface": "asgi3", "log_config": None, "access_log": False, "timeout_graceful_shutdown": 1}
        server = uvicorn.Server(uvicorn.Config(tracker, **options))
        thread = threading.Thread(target=server.run, args=([port],))
        thread.start()
        try:
            yield tracker
        finally:
            server.should_exit = True
            thread.join()
