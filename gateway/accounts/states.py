"""How each account is doing, whichever process connects it."""

from gateway.config.project import Project
from gateway.store.tables import AccountState
from gateway.store.transaction import Tx
from gateway.work import leases


def account_states(tx: Tx, project: Project) -> list[dict[str, str]]:
    held = {row.name: row for row in tx.find(AccountState) if leases.is_alive(tx, row.owner)}
    return [
        {"name": name, "platform": account.platform_name}
        | ({"state": held[name].state, "detail": held[name].detail} if name in held else {"state": "off", "detail": ""})
        for name, account in project.accounts.items()
    ]
