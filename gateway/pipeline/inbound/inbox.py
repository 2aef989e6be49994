from gateway.storage.db.tables import InboxEntry
from gateway.storage.db.transaction import Tx


def first_time(tx: Tx, key: str) -> bool:
    """True once for each key. The entry commits with whatever is done about it, or not at all."""
    if tx.get(InboxEntry, key=key):
        return False
    tx.insert(InboxEntry, key=key, received_at=tx.now)
    return True
