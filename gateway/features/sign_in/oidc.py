"""Signing in at an OpenID Connect provider: the code flow, with PKCE. It is imported only if `http.login` is set."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.httpx_client import AsyncOAuth2Client
from joserfc.errors import JoseError

from gateway.config.gateway_file import Login
from gateway.core.addresses import CONSOLE
from gateway.core.errors import ActionError
from gateway.core.names import EMAIL
from gateway.core.people import Actor
from gateway.core.secrets import storable

CALLBACK = "/oidc/callback"
PATIENCE = 10


class Attempt(NamedTuple):
    """The random values of one sign-in, which tie the provider's answer to the browser that asked."""

    state: str
    nonce: str
    verifier: str


class _Client(AsyncOAuth2Mixin, AsyncOpenIDMixin, BaseApp[Any]):
    """Authlib's client, put together as its own integrations do. It has none for aiohttp."""

    client_cls = AsyncOAuth2Client


class Provider:
    """The provider of `http.login`. Whatever goes wrong there is raised as an `ActionError`."""

    def __init__(self, login: Login, console_url: str) -> None:
        self._issuer, self.redirect_uri = login.issuer.rstrip("/"), f"{console_url}{CALLBACK}"
        self._client = _Client(
            FrameworkIntegration("login"),
            client_id=login.client_id,
            client_secret=login.client_secret.get_secret_value(),
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={"code_challenge_method": "S256", "timeout": PATIENCE},
        )

    async def metadata(self) -> Mapping[str, Any]:
        with _explained():
            metadata = await self._client.load_server_metadata()
        if str(metadata.get("issuer")).rstrip("/") != self._issuer:
            raise ActionError(f"The provider calls itself {metadata.get('issuer')}. Put that in `http.login.issuer`.")
        return metadata

    async def authorization_url(self, attempt: Attempt) -> str:
        """Some providers refuse a scope that they do not list, and others send groups only if they are asked."""
        offered = (await self.metadata()).get("scopes_supported") or ()
        scope = " ".join(["openid", "email", *(each for each in ("profile", "groups") if each in offered)])
        with _explained():
            created = await self._client.create_authorization_url(
                self.redirect_uri, scope=scope, state=attempt.state, nonce=attempt.nonce, code_verifier=attempt.verifier
            )
        return str(created["url"])

    async def identify(self, attempt: Attempt, code: str) -> Actor:
        metadata = await self.metadata()
        with _explained():
            token = await self._client.fetch_access_token(self.redirect_uri, code=code, code_verifier=attempt.verifier)
            if not (claims := await self._client.parse_id_token(token, attempt.nonce)):
                raise ActionError("The provider sent no ID token.")
            if "userinfo_endpoint" in metadata and not {"email", "groups"} <= claims.keys():
                more = await self._client.userinfo(token={**token, "userinfo": claims})
                return actor_of({"groups": more.get("groups"), **claims} if "email" in claims else {**claims, **more})
        return actor_of(claims)


def actor_of(claims: Mapping[str, Any]) -> Actor:
    """Their name is their address, since anyone can choose a display name."""
    email, groups = claims.get("email"), claims.get("groups")
    # Only ASCII: in lower case, the Kelvin sign would be somebody else's k.
    if not (isinstance(email, str) and email.isascii() and re.fullmatch(EMAIL, email)):
        raise ActionError("The provider did not give an email address that the console can use.")
    if str(claims.get("email_verified")).lower() != "true":  # some providers send it as text
        raise ActionError(f"The provider has not verified {email}. Verify it there, and sign in again.")
    names = [name for name in (groups if isinstance(groups, list) else [groups]) if isinstance(name, str)]
    roles = frozenset(f"{CONSOLE}:role:{storable(name)}" for name in names)
    return Actor(id=f"{CONSOLE}:user:{email.lower()}", name=email.lower(), roles=roles)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except httpx2.HTTPStatusError as error:
        raise ActionError(f"The provider answered {error.response.status_code} at {error.request.url}.") from None
    except httpx2.HTTPError as error:
        raise ActionError(f"The provider cannot be reached: {str(error) or type(error).__name__}.") from None
    except (AuthlibBaseError, JoseError, ValueError, RuntimeError) as error:  # the last is for missing metadata
        raise ActionError(f"The provider's answer was not accepted: {error}.") from None
