"""Who may sign in to the console at all. `everyone` admits nobody here: it means everyone who has signed in."""

from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.hitl.approvals.approvers import is_reviewer
from gateway.storage.db.tables import Admission
from gateway.storage.db.transaction import Tx


def is_admitted(tx: Tx, project: Project, actor: Actor, member: bool = False) -> bool:
    """Whoever the settings name is. So is a `member` of the team, or someone let in, if a seed is open to them."""
    if actor.id in project.people or project.people.is_among(actor, project.named) or is_reviewer(tx, project, actor):
        return True
    return bool(project.console_seeds(actor) and (member or tx.get(Admission, person=actor.id)))
