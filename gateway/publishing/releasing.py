"""Lets a post out: into the outbox, the audit chain and its destinations' histories, all at once."""

from dataclasses import dataclass

from pydantic import JsonValue

from channels.content import Reply
from gateway.audit.chain import Words, record
from gateway.basics.addresses import Address
from gateway.config.project import Project
from gateway.outbox.posts import OF_RUN, post
from gateway.places import place_of
from gateway.publishing import follow_ups
from gateway.publishing.sponsor import Draft
from gateway.screening.signed import SignedAgentOutput
from gateway.store.transaction import Tx


@dataclass(frozen=True)
class Sealed:
    """A draft that is ready to go. With `links`, no other address in it can be clicked."""

    draft: Draft
    links: frozenset[str] | None
    signed: SignedAgentOutput
    manifest: JsonValue


def release(tx: Tx, project: Project, sealed: Sealed, approval: str | None) -> None:
    run, turn = sealed.draft.run, sealed.draft.turn
    reply, person = Reply(markdown=sealed.draft.text, links=sealed.links), turn.requester.id
    for to in map(Address.parse, dict.fromkeys(run.to)):
        post(tx, to.account, place_of(to), reply, topic=f"{OF_RUN}{turn.id}", seed=turn.seed, person=person)
        follow_ups.join_destination(tx, project, to, turn)
    about = {"turn": turn.id, "to": list(run.to), "approval": approval, "manifest": sealed.manifest}
    record(tx, "post", turn.seed, person, Words(person, sealed.signed.model_dump_json()), **about)
