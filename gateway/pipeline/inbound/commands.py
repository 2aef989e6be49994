"""The commands that people run in chat. A whole room may read an answer, unless it has `in_public`."""

from collections.abc import Callable, Collection, Sequence

from channels.events import Command, Notice
from channels.markdown.literal import code, escape
from gateway.config.project import Project, Seed
from gateway.core.addresses import CONSOLE, Address
from gateway.core.people import Actor
from gateway.core.places import address_of
from gateway.features.registry import FEATURES, decisions, hooks
from gateway.hitl.approvals import records
from gateway.hitl.approvals.approvers import is_reviewer
from gateway.hitl.approvals.kinds import KINDS, kinds_where
from gateway.pipeline.inbound import pairing, skill_commands
from gateway.pipeline.inbound.inbox import first_time
from gateway.pipeline.inbound.routing import Route, is_admitted, route
from gateway.pipeline.inbound.stopping import stop_everything
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Approval, Conversation, Status, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import pauses, recap, turns

MOST_LISTED = 20
DESCRIPTIONS = {
    "new": "Start afresh: forget this conversation",
    "stop": "Stop your turns here, and cancel your undecided requests",
    "status": "Show who answers here, and what it is doing",
    "pending": "List what waits for approval",
    "whoami": "Show the ids to put in the config",
    "help": "List the commands",
}
_OF_FEATURES = {name: (feature, command) for feature in FEATURES for name, command in feature.commands.items()}


def described(seeds: Collection[Seed]) -> dict[str, str]:
    """The gateway's own commands, where these seeds serve."""
    return DESCRIPTIONS | {
        name: command.description
        for name, (feature, command) in _OF_FEATURES.items()
        if any(map(feature.load(command.is_offered), seeds))
    }


def run(tx: Tx, project: Project, account: str, command: Command, actor: Actor, key: str) -> Notice | None:
    """Returns None for a command that was run before."""
    if not first_time(tx, key):
        return None
    here, address = route(project, account, command.place), address_of(account, command.place)
    if command.name == "pending" and is_reviewer(tx, project, actor):
        return _pending_for_reviewer(tx, project, here, address, actor)
    if command.name == "whoami":
        return Notice(_whoami(project, address, actor))
    answer = _answer(tx, project, account, here, command, actor)
    return Notice(answer) if answer else None


def _answer(tx: Tx, project: Project, account: str, here: Route | None, command: Command, actor: Actor) -> str:
    if command.name == "pair":
        return pairing.pair(tx, project, actor, command.text)
    if command.name in _OF_FEATURES and (not here or is_admitted(tx, project, here, command.author, actor)):
        feature, declared = _OF_FEATURES[command.name]
        return str(feature.load(declared.run)(tx, project, here and here.seed, account, command, actor))
    if not here:
        return "No seed answers here. `whoami` shows this place's address, for a seed's `channels`."
    if not is_admitted(tx, project, here, command.author, actor):
        return "Sorry, I can only talk to people whom my team has admitted. `whoami` shows the id that they need."
    return _IN_CONVERSATION.get(command.name, _help)(tx, project, here, actor)


def _whoami(project: Project, address: Address, actor: Actor) -> str:
    name = f", known here as {code(project.people.key(actor.id))}" if actor.id in project.people else ""
    thread = f"\nThis thread is {code(str(address))}." if address.thread else ""
    return f"You are {code(actor.id)}{name}.\nThis chat is {code(str(address._replace(thread=None)))}.{thread}"


def _new(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    if not (talk := tx.get(Conversation, id=here.conversation)):
        may_have_threads = not (here.place.thread or here.place.peer or here.address.account == CONSOLE)
        return "There is nothing to forget here." + " For a thread, mention me in it with `new`." * may_have_threads
    tx.update(Conversation, {"id": talk.id}, cleared=talk.counter)
    for table, _ in decisions(lambda table: table.cleared_by_new):
        tx.delete(table, conversation=talk.id)
    record(tx, "conversation.cleared", here.seed.id, actor.id, address=str(here.address))
    waiting = records.holding_turns(tx, conversation=talk.id)
    for approval in waiting:
        records.warn_of_repeats(tx, project, approval)
    tools = recap.listed(code(approval.tool or "") for approval in waiting)
    still_open = tools and f"Still waiting for approval: {tools}. `stop` cancels your own requests."
    return recap.sentences("Starting afresh. I have forgotten this conversation.", still_open)


def _status(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    open_turns = tx.find(TurnRow, status=turns.OPEN, conversation=here.conversation)
    waiting = sum(turn.status == TurnStatus.WAITING for turn in open_turns)
    seed = here.seed
    reports = (status(tx, project, seed, here.conversation) for status in hooks(lambda feature: feature.status))
    more = "".join(f"{line}\n" for report in reports for line in report)
    paused = " It is paused, and keeps messages until it is resumed." * pauses.is_paused(tx, seed.id)
    return (
        f"**{escape(seed.name)}** answers here, at the security level {seed.policy.level.name}.{paused}\n"
        f"Tools: {', '.join(map(code, seed.tools)) or 'none'}\n"
        f"{more}Turns in progress: {len(open_turns) - waiting}. Waiting for approval: {waiting}."
    )


def _pending(tx: Tx, project: Project, here: Route | None, actor: Actor) -> str:
    return _listed(project, _asked_here(tx, here))


def _pending_for_reviewer(tx: Tx, project: Project, here: Route | None, address: Address, actor: Actor) -> Notice:
    """Also the newest of those that they can decide. Of these, a room may see the ones whose cards it has."""
    own, kinds = _asked_here(tx, here), kinds_where(lambda kind: kind.awaited)
    newest = tx.find(Approval, "-created_at", 10 * MOST_LISTED, status=Status.PENDING, kind=kinds)
    deciders = [(each, KINDS[each.kind].approvers(tx, project, each)) for each in newest]
    theirs = [(each, approver_set) for each, approver_set in deciders if approver_set.includes(actor)]
    rooms = {address, address._replace(thread=None)}
    whole = _listed(project, [*own, *(each for each, _ in theirs)])
    shown = [*own, *(each for each, approver_set in theirs if not rooms.isdisjoint(approver_set.channels))]
    public = _listed(project, shown, "Nothing is waiting here.")
    return Notice(whole, in_public=public if theirs and public != whole else None)


def _asked_here(tx: Tx, here: Route | None) -> Sequence[Approval]:
    return records.holding_turns(tx, conversation=here.conversation) if here else []


def _listed(project: Project, found: Sequence[Approval], nothing: str = "Nothing is waiting.") -> str:
    lines = [
        f"- {code(each.id)}: {code(each.tool or each.kind)} for {code(project.people.label(each.request.requester))}"
        for each in {approval.id: approval for approval in found}.values()
    ]
    more = ["- and more"] if len(lines) > MOST_LISTED else []
    return "\n".join(["Waiting for a decision:", *lines[:MOST_LISTED], *more]) if lines else nothing


def _help(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    about = f"**{escape(here.seed.name)}**. {escape(here.seed.settings.description or '')}"
    listed = described([here.seed]) | skill_commands.of_seed(here.seed)
    lines = (f"- `{name}`: {escape(description)}" for name, description in listed.items())
    return "\n".join([about, "", "Commands:", *lines, "", "A mention followed by `new` or `stop` works everywhere."])


Handler = Callable[[Tx, Project, Route, Actor], str]
BY_MENTION: dict[str, Handler] = {"new": _new, "stop": stop_everything}
_IN_CONVERSATION: dict[str, Handler] = BY_MENTION | {"status": _status, "pending": _pending}
