"""`/tip`: a lead from a person, for the seed that answers there, or else for those that post there."""

from sqlmodel import col, select

from channels.events import Command, Place
from gateway.config.project import Project, Seed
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
    if not (seeds := _takers(project, here, account, command.place)):
        return "No seed takes tips here. An operator can set `posting.tips` on one."
    if not (text := command.text.strip()):
        return "Write your lead after the command, as in `tip The library now lends telescopes`."
    if len(text) > LONGEST_TIP:
        return f"That tip is too long. The limit is {LONGEST_TIP:,} characters."
    if _sent_lately(tx, project, sender) >= (most := project.settings.posting.tips_per_hour):
        return f"You have reached your limit of tips, which is {most} an hour. Please try again later."
    tip = stimuli.tip(sender, text, is_reviewer(tx, project, sender))
    outcomes = {seed.id: observe(tx, project, seed, tip) for seed in seeds}
    for seed, outcome in outcomes.items():
        record(tx, "tip", seed, sender.id, PersonalText(sender.id, text), event=tip.event, outcome=outcome)
    if "drafting" in outcomes.values():
        return "Thank you for the tip. It may become a post."
    if "too weak" in outcomes.values():
        return "Thank you for the tip. I will not post about it just now."
    return "Thank you for the tip, but I cannot post any more just now. Please send it again later."


def _sent_lately(tx: Tx, project: Project, sender: Actor) -> int:
    theirs = col(Observation.person).in_({sender.id, *project.people.aliases(sender)})
    return len(tx.values(select(Observation.event).where(theirs, Observation.at > tx.now - HOUR).distinct()))


def erase(subject: Subject, project: Project, now: float) -> list[BatchUpdate]:
    return [for_each(Observation, subject.owns(Observation.person), _disown_tip)]


def _disown_tip(tx: Tx, row: Observation) -> int:
    cut_short = {"outcome": "discarded", "ended_at": tx.now} if row.turn and not row.ended_at else {}
    return tx.update(Observation, {"seed": row.seed, "event": row.event}, person=None, **cut_short)
