"""Who counts as a stranger, and how many requests one may have before the reviewers."""

from channels.events import Place
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE
from gateway.core.people import Actor
from gateway.core.places import covering
from gateway.hitl.approvals.approvers import is_reviewer
from gateway.hitl.approvals.records import holding_turns
from gateway.storage.db.tables import Admission
from gateway.storage.db.transaction import Tx


def is_unnamed_in_public(project: Project, account: str, place: Place, actor: Actor) -> bool:
    """Whether the place is open to `everyone`, and neither its `allow` nor `people` names this person."""
    if account == CONSOLE or ":user:" not in actor.id or actor.id in project.people:
        return False
    binding = next((project.bindings[each][1] for each in covering(account, place) if each in project.bindings), None)
    return bool(binding and binding.is_public and not project.people.is_among(actor, binding.allow))


def is_stranger(tx: Tx, project: Project, seed: str, account: str, place: Place, actor: Actor) -> bool:
    """Whether only `everyone` admits them there."""
    return is_unnamed_in_public(project, account, place, actor) and not (
        is_reviewer(tx, project, actor) or tx.get(Admission, seed=seed, person=actor.id)
    )


def request_refusal(tx: Tx, project: Project, seed: str, account: str, place: Place, actor: Actor) -> str | None:
    """Why this person may open no further request. The review of a call that has run is not one of theirs."""
    if not (
        (most := project.settings.strangers.open_requests) and is_stranger(tx, project, seed, account, place, actor)
    ):
        return None
    if len(holding_turns(tx, person=actor.id)) < most:
        return None
    return (
        f"This call needs approval, and the requester has reached their limit of open requests, which is {most}. "
        "It did not run, and the reviewers were not asked. Tell the requester to ask again once one is decided."
    )
