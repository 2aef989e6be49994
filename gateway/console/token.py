"""The console's token."""

import secrets

from gateway.basics.secrets import Secrets
from gateway.config.gateway_file import Http
from gateway.store.store import Store
from gateway.store.transaction import Tx

TOKEN_NOTE = "console token"


async def console_token(http: Http, store: Store, known: Secrets) -> str:
    """The configured one, or else a random one that the database keeps, so that the link outlives a restart."""
    token = http.token.get_secret_value() if http.token else await store.write(_kept)
    known.add([token])
    return token


def _kept(tx: Tx) -> str:
    if not (token := tx.recall(TOKEN_NOTE)):
        tx.remember(TOKEN_NOTE, token := secrets.token_hex(20))
    return token
