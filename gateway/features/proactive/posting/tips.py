"""`/tip`: a lead from a person, for the seed that answers there, or else for those that post there."""

from sqlmodel import col, select

from channels.events import Command, Place
from gateway.config.project import Project, Seed
from gateway.config.wording import wording_at
from gateway.core.people import Actor
from gateway.core.places import covering
from gateway.features.proactive.posting import stimuli
from gateway.features.proactive.posting.observer import HOUR, observe
from gateway.features.proactive.posting.tables import Observation
from gateway.hitl.approvals.approvers import is_reviewer
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.batches import BatchUpdate, for_each
from gateway.storage.db.subject import Subject
from gateway.storage.db.transaction import Tx

LONGEST_TIP = 2000


def are_offered(project: Project, seed: Seed) -> bool:
    return are_taken(seed)


def are_taken(seed: Seed) -> bool:
    return bool(seed.settings.posting and seed.settings.posting.tips)


def _takers(project: Project, here: Seed | None, account: str, place: Place) -> list[Seed]:
    if here and are_taken(here):
        return [here]
    places = set(covering(account, place))
    posting_here = (
        seed for seed in project.seeds.values() if seed.settings.posting and places & {*seed.settings.posting.to}
    )
    return list(filter(are_taken, posting_here))


def take(tx: Tx, project: Project, here: Seed | None, account: str, command: Command, sender: Actor) -> str:
    """Returns the answer, in Markdown."""
    say = wording_at(project, account, command.place).say
    if not (seeds := _takers(project, here, account, command.place)):
        return say("no_tips")
    if not (text := command.text.strip()):
        return say("tip_empty")
    if len(text) > LONGEST_TIP:
        return say("tip_too_long", limit=f"{LONGEST_TIP:,}")
    if _sent_lately(tx, project, sender) >= (most := project.settings.posting.tips_per_hour):
        return say("too_many_tips", limit=most)
    tip = stimuli.tip(sender, text, is_reviewer(tx, project, sender))
    outcomes = {seed.id: observe(tx, project, seed, tip) for seed in seeds}
    for seed, outcome in outcomes.items():
        record(tx, "tip", seed, sender.id, PersonalText(sender.id, text), event=tip.event, outcome=outcome)
    if "drafting" in outcomes.values():
        return say("tip_taken")
    if "too weak" in outcomes.values():
        return say("tip_declined")
    return say("tip_later")


def _sent_lately(tx: Tx, project: Project, sender: Actor) -> int:
    theirs = col(Observation.person).in_({sender.id, *project.people.aliases(sender)})
    return len(tx.values(select(Observation.event).where(theirs, Observation.at > tx.now - HOUR).distinct()))


def erase(subject: Subject, project: Project, now: float) -> list[BatchUpdate]:
    return [for_each(Observation, subject.owns(Observation.person), _disown_tip)]


def _disown_tip(tx: Tx, row: Observation) -> int:
    cut_short = {"outcome": "discarded", "ended_at": tx.now} if row.turn and not row.ended_at else {}
    return tx.update(Observation, {"seed": row.seed, "event": row.event}, person=None, **cut_short)
