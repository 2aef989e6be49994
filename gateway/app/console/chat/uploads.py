"""Attached files. Each is stored when it is chosen, and belongs to a message once that is sent."""

from collections.abc import Sequence

from sqlalchemy import bindparam, delete, select

from channels.events import Attachment
from gateway.core.errors import ActionError
from gateway.llm.media.attachments import MOST_FILES
from gateway.storage.db.tables import ConsoleUpload
from gateway.storage.db.transaction import Tx, new_id, table_of

MOST_UNSENT = 3 * MOST_FILES

_UPLOADS = table_of(ConsoleUpload).c
_OF_MESSAGE = (
    select(_UPLOADS.key, _UPLOADS.name, _UPLOADS.mime, _UPLOADS.size)
    .where(_UPLOADS.message == bindparam("message"))
    .order_by(_UPLOADS.id)
)


def add(tx: Tx, person: str, name: str, mime: str, data: bytes) -> str:
    """Returns its key. A person's oldest unsent files make room for it."""
    unsent = select(_UPLOADS.id).where(_UPLOADS.message.is_(None), _UPLOADS.person == person)
    surplus = tx.values(unsent.order_by(_UPLOADS.id.desc()).offset(MOST_UNSENT - 1))
    tx.connection.execute(delete(ConsoleUpload).where(_UPLOADS.id.in_(surplus)))
    file = {"name": name, "mime": mime, "size": len(data), "data": data}
    tx.insert(ConsoleUpload, key=(key := new_id(20)), person=person, created_at=tx.now, **file)
    return key


def attach(tx: Tx, person: str, message: str, keys: Sequence[str]) -> tuple[Attachment, ...]:
    """Give their unsent files to a message. Doing so again is harmless."""
    if not keys:
        return ()
    tx.update(ConsoleUpload, {"key": tuple(keys), "person": person, "message": None}, message=message)
    attached = of_message(tx, message)
    if not {file.handle for file in attached}.issuperset(keys):
        raise ActionError("A file of this message is no longer here. Remove it, and attach it again.")
    return attached


def of_message(tx: Tx, message: str) -> tuple[Attachment, ...]:
    """Without reading their bytes."""
    return tuple(Attachment(*row) for row in tx.connection.execute(_OF_MESSAGE, {"message": message}))
