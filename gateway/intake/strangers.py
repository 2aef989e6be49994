"""A stranger's direct message gets one answer and one access card, and costs no model call."""

from channels.content import Reply
from channels.events import Message
from gateway.approvals.records import open_approval
from gateway.basics.people import Actor
from gateway.config.project import Project
from gateway.intake.inbox import first_time
from gateway.intake.routing import Route
from gateway.outbox.posts import post
from gateway.places import covering
from gateway.store.documents import Grounds, Request
from gateway.store.tables import Approval, Kind
from gateway.store.transaction import Tx

CARDS_AN_HOUR = 20


def turn_away(tx: Tx, project: Project, route: Route, message: Message, stranger: Actor) -> None:
    # An `allow` list is the operator's whole answer to who may talk, so reviewers are not asked to widen it.
    asked = not route.binding.allow and _ask_reviewers(tx, project, route, message, stranger)
    if first_time(tx, f"stranger {route.seed.id} {stranger.id}"):
        news = "I have asked the team to let you in, and will tell you if they do." if asked else "Please ask them."
        answer = Reply(markdown=f"Sorry, I can only talk to people whom my team has admitted. {news}")
        post(tx, route.address.account, route.place, answer, seed=route.seed.id, person=stranger.id, asked_at=tx.now)


def _ask_reviewers(tx: Tx, project: Project, route: Route, message: Message, stranger: Actor) -> bool:
    subject = f"access {route.seed.id} {stranger.id}"
    recent = tx.count(Approval, Approval.kind == Kind.ACCESS, Approval.created_at > tx.now - 3600)
    if recent >= CARDS_AN_HOUR or tx.get(Approval, subject=subject):
        return False
    request = Request(requester=stranger, address=str(route.address), message=message.text[:300])
    reviewers = project.policy(route.seed, covering(route.address.account, route.place)).reviewers
    grounds = Grounds(reasons=("They are not among the people or the approvers in the config.",))
    open_approval(tx, project, Kind.ACCESS, subject, route.seed.id, request, reviewers, {"grounds": grounds})
    return True
