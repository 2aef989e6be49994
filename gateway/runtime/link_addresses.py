"""The addresses of one-time links. Each is worked out from the link's id and a key that no backup holds."""

import hmac
import re

from yarl import URL

from channels.content import Content, Reply
from gateway.config.gateway_file import Http
from gateway.core.addresses import CONSOLE
from gateway.core.secrets import LINK_PROOF
from gateway.runtime.runtime import Runtime
from gateway.storage.audit.keys import Keys
from gateway.storage.db.tables import OutboundMessage

TOPIC = "link:"
"""The topic of a post that carries a one-time link is this and the link's id."""

_NOWHERE = "https://link.invalid"
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def url_of(http: Http, port: int) -> str:
    own = URL.build(scheme="http", host=_EVERY_INTERFACE.get(http.host, http.host), port=port)
    return (http.public_url or str(own)).rstrip("/")


def console_url(runtime: Runtime) -> str | None:
    """None with `http: off`."""
    http = runtime.project.settings.http
    return url_of(http, runtime.port or http.port) if http else None


def address(runtime: Runtime, purpose: str, id: str) -> str:
    return f"{console_url(runtime)}/{purpose}/{id}{LINK_PROOF}{_proof(runtime.keys, id)}"


def read_token(keys: Keys, token: str) -> tuple[str, bool]:
    """The id in the last part of an address, and whether its proof is right."""
    id, _, proof = token.partition(LINK_PROOF)
    return id, hmac.compare_digest(proof.encode(), _proof(keys, id).encode())


def placeholder(purpose: str, id: str) -> str:
    return f"{_NOWHERE}/{purpose}/{id}"


def filled_in(runtime: Runtime, post: OutboundMessage) -> Content:
    """What to deliver. Only the link that the topic names is filled in, so no text can ask for another."""
    if not (post.topic and post.topic.startswith(TOPIC) and isinstance(post.content, Reply)):
        return post.content
    id = post.topic.removeprefix(TOPIC)

    def real(found: re.Match[str]) -> str:
        in_console = f"{console_url(runtime)}/{found[1]}/{id}"  # it would be stored there
        return in_console if post.account == CONSOLE else address(runtime, found[1], id)

    markdown = re.sub(rf"{re.escape(_NOWHERE)}/([\w/-]+)/{id}", real, post.content.markdown)
    return post.content.model_copy(update={"markdown": markdown})


def _proof(keys: Keys, id: str) -> str:
    return hmac.digest(keys.console_token.encode(), f"one-time link {id}".encode(), "sha256")[:16].hex()
