"""OAuth for one account at one server. The flow is the SDK's, and the store and the network checks are ours."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import httpx2
from mcp.client.oauth import (
    AuthContext,
    AuthorizationRequest,
    AuthorizationServerMetadata,
    Challenge,
    Discovery,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthSteps,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StepContext,
    StoredTokens,
    UserAuth,
    issuer_hash,
)
from yarl import URL

from gateway.config.mcp import LOOPBACK, McpServer
from gateway.config.project import Project
from gateway.core.secrets import Secrets
from gateway.features.mcp import accounts
from gateway.features.mcp.tables import OAuthRecord, State
from gateway.features.mcp.token_store import TokenStore
from gateway.runtime.runtime import Services
from gateway.security.egress.policy import BlockedAddress, EgressPolicy, FetchError
from gateway.storage.audit.keys import Keys
from gateway.storage.db.store import Store
from gateway.storage.db.transaction import Tx

CLIENT_NAME = "Seedgate"
SHARED = "shared"  # the SDK's user id for the account that is nobody's. A person's id has colons


def redirect_uri(base: str, issuer: str | None = None) -> str:
    """Each authorization server gets one of its own, so that none can pass another's answer off as its own."""
    return f"{base}/oauth/{issuer_hash(issuer) if issuer else '{issuer_hash}'}/callback"


@dataclass(frozen=True)
class Account:
    """One person's account at a server, or with no `person` the shared one.

    `base` is where the browser comes back to after a sign-in.
    """

    project: Project
    store: Store
    keys: Keys
    secrets: Secrets
    server: str
    person: str | None = None
    base: str | None = None

    @classmethod
    def of(cls, services: Services, server: str, person: str | None = None, base: str | None = None) -> Self:
        return cls(services.project, services.store, services.keys, services.secrets, server, person, base)

    @property
    def auth(self) -> UserAuth:
        """It sends the token to the server's own address and to no other, and refreshes it."""
        return self._app.auth(self._settings.url or "", user_id=self.person or SHARED)

    async def start(self, browser: str, challenge: Mapping[str, str] | None = None) -> AuthorizationRequest:
        """Only the same `browser` can finish. `challenge` is what the server said when it refused a call."""
        auth = self.auth
        said = Challenge(server_url=auth.server_url, params=dict(challenge)) if challenge else None
        return await auth.start_authorization(said, session_id=browser)

    async def finish(self, browser: str, callback_url: str) -> None:
        await self._app.finish_authorization(callback_url, user_id=self.person or SHARED, session_id=browser)

    @property
    def _settings(self) -> McpServer:
        return self.project.settings.tools.mcp[self.server]

    @cached_property
    def _app(self) -> OAuthApp:
        endpoint = accounts.endpoint_of(self._settings)
        return OAuthApp(
            CLIENT_NAME,
            steps=_Steps(),
            store=TokenStore(self.store, self.keys, self.secrets, self.server, endpoint, self.person),
            redirect_uri=redirect_uri(self.base) if self.base else None,
            server_settings=self.server_settings,
            http_client_factory=_CheckedClients(self.project, self._settings.url or "", self._settings.issuer),
        )

    async def server_settings(self, _: AuthContext) -> ServerSettings:
        settings = self._settings
        common = ServerSettings(issuer=settings.issuer, scopes=settings.scopes or None)
        if not settings.client_id:
            return common
        secret = settings.client_secret.get_secret_value() if settings.client_secret else None
        issuer = settings.issuer or await self._first_issuer()
        return replace(
            common, client=RegisteredClient(issuer=issuer, client_id=settings.client_id, client_secret=secret)
        )

    async def _first_issuer(self) -> str:
        """The one that the server first named for this client. Naming another later does not get it the secret."""
        client = f"{self._settings.url} {self._settings.client_id}"
        note = f"mcp issuer {hashlib.sha256(client.encode()).hexdigest()}"
        if not (issuer := await self.store.read(Tx.recall, note)):
            issuer = (await discover(self.project, self.server)).issuer
            await self.store.write(Tx.remember, note, issuer)
        return issuer


async def discover(project: Project, server: str) -> AuthorizationServerMetadata:
    settings = project.settings.tools.mcp[server]
    url = settings.url or ""
    app = OAuthApp(
        CLIENT_NAME,
        steps=_Steps(),
        store=InMemoryOAuthStore(),
        server_settings={url: ServerSettings(issuer=settings.issuer)},
        http_client_factory=_CheckedClients(project, url, settings.issuer),
    )
    return (await app.auth(url, user_id=SHARED).discover()).authorization_server


async def give_up(project: Project, store: Store, keys: Keys, secrets: Secrets, row: OAuthRecord) -> bool:
    """Deletes revoked tokens, and returns whether their service has revoked them too."""
    tokens = TokenStore(store, keys, secrets, row.server, row.endpoint, row.person, revoking=True)
    if not (value := tokens.decrypted(row)):
        await store.write(lambda tx: tx.delete(OAuthRecord, key=row.key, state=State.REVOKED))
        return False
    context, servers = StoredTokens.model_validate_json(value).context, project.settings.tools.mcp
    server = next((name for name, each in servers.items() if each.url == context.server_url), None)
    app = OAuthApp(
        CLIENT_NAME,
        steps=_Steps(),
        store=tokens,
        server_settings=Account(project, store, keys, secrets, server).server_settings if server else None,
        http_client_factory=_CheckedClients(project, context.server_url, servers[server].issuer if server else None),
    )
    return await app.auth(context.server_url, user_id=context.user_id).delete_tokens()


def cause_of(error: OAuthError) -> str:
    """In the terms of gateway.yaml, where the SDK's own text would speak of its classes."""
    if isinstance(error, PreRegistrationRequiredError):
        return (
            f"{error.issuer} does not register clients by itself. Register one there with the redirect URI "
            f"{error.redirect_uri}, and set `client_id` and `client_secret`"
        )
    if error.reason in ("issuer_not_listed", "client_issuer_mismatch"):
        return "the server names another authorization server than that of its client. If that is right, set `issuer`"
    return str(error).rstrip(".")


class _Steps(OAuthSteps):
    async def discover(self, ctx: StepContext, /) -> Discovery:
        """A server of the 2025-03-26 specification is its own issuer, and its metadata may spell that otherwise.

        That is let pass only if all of the sign-in stays at the server's origin, so no other issuer can be mixed in.
        """
        try:
            return await super().discover(ctx)
        except OAuthError as error:
            if error.reason != "issuer_mismatch":
                raise
            lenient = replace(ctx.settings, skip_issuer_metadata_validation=True)
            found = await super().discover(replace(ctx, settings=lenient))
            if not _is_all_at(URL(ctx.server_url).origin(), found.authorization_server):
                raise
            return found


def _is_all_at(origin: URL, its: AuthorizationServerMetadata) -> bool:
    endpoints = its.authorization_endpoint, its.token_endpoint, its.registration_endpoint, its.revocation_endpoint
    return URL(its.issuer) == origin and all(URL(each).origin() == origin for each in endpoints if each)


@dataclass(frozen=True)
class _CheckedClients:
    """The factory of HTTP clients for addresses that a server has named. A private one needs the operator's word.

    The SDK insists on HTTPS for them, so a name that resolves differently after the check fails its handshake.
    """

    project: Project
    url: str
    issuer: str | None

    def __call__(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(event_hooks={"request": [self._check]})

    async def _check(self, request: httpx2.Request) -> None:
        named = {URL(each).host or "" for each in (self.url, self.issuer) if each}
        if not named.isdisjoint(LOOPBACK):
            named.update(LOOPBACK)
        try:
            if request.url.host not in named:
                await EgressPolicy(self.project.settings.tools.allow_hosts).addresses(request.url.host)
        except BlockedAddress as error:
            raise OAuthError(str(error), reason="unsafe_url") from None
        except FetchError as error:
            raise OAuthUnavailableError(str(error), reason="network_error") from None
