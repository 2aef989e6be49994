"""How each account is doing, whichever process connects it."""

from gateway.config.project import Project
from gateway.storage.db.tables import AccountState
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import leases


def held_accounts(tx: Tx) -> dict[str, AccountState]:
    """Those that a live process has claimed."""
    return {row.name: row for row in tx.find(AccountState) if leases.is_alive(tx, row.owner)}


def account_states(tx: Tx, project: Project) -> list[dict[str, str]]:
    held = held_accounts(tx)
    return [
        {"name": name, "platform": account.platform_name}
        | ({"state": held[name].state, "detail": held[name].detail} if name in held else {"state": "off", "detail": ""})
        for name, account in project.accounts.items()
    ]
