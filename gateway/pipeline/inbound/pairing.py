"""With no `reviewers`, whoever sends the one-time code becomes the owner."""

import hashlib

from gateway.config.project import OWNER, Project
from gateway.core.notices import Wording
from gateway.core.people import Actor
from gateway.hitl.approvals import records
from gateway.hitl.approvals.approvers import OWNER_NOTE
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Approval, Note, Status
from gateway.storage.db.transaction import Tx, new_id

CODE_NOTE = "pairing code"


def issue_code(tx: Tx, project: Project) -> str | None:
    """A fresh code, which voids any earlier one, if the project has use for an owner and lacks one."""
    if project.settings.reviewers or not project.accounts or tx.recall(OWNER_NOTE):
        return None
    code = f"{new_id(5)}-{new_id(5)}".upper()
    tx.remember(CODE_NOTE, _digest(code))
    return code


def pair(tx: Tx, project: Project, actor: Actor, code: str, wording: Wording) -> str:
    if project.settings.reviewers or not tx.delete(Note, key=CODE_NOTE, value=_digest(code)):
        return wording.say("wrong_code")
    tx.remember(OWNER_NOTE, actor.id)
    record(tx, "owner.paired", None, actor.id)
    for approval in tx.find(Approval, "created_at", status=Status.PENDING, reviewers=OWNER):
        records.show(tx, project, approval)
    return wording.say("paired")


def unpair(tx: Tx, by: Actor, person: str) -> bool:
    if removed := tx.delete(Note, key=OWNER_NOTE, value=person):
        record(tx, "owner.removed", None, by.id, person=person)
    return bool(removed)


def _digest(code: str) -> str:
    return hashlib.sha256("".join(filter(str.isalnum, code.upper())).encode()).hexdigest()
