"""The commands that people run in chat. A whole room may read an answer, unless it has `in_public`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from channels.events import Command, Notice
from channels.markdown.literal import code, escape
from gateway.config.project import Project, Seed
from gateway.config.wording import wording_at
from gateway.core.addresses import CONSOLE, Address
from gateway.core.notices import NOTICES, Wording
from gateway.core.people import Actor
from gateway.core.places import address_of
from gateway.features.handoff import state as handoffs
from gateway.features.registry import FEATURES, decisions, hooks
from gateway.hitl.approvals import records
from gateway.hitl.approvals.approvers import is_reviewer
from gateway.hitl.approvals.kinds import KINDS, kinds_where
from gateway.pipeline.inbound import login, pairing, skill_commands
from gateway.pipeline.inbound.inbox import first_time
from gateway.pipeline.inbound.routing import Route, is_admitted, route
from gateway.pipeline.inbound.stopping import stop_everything
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Approval, Conversation, Status, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import pauses, recap, turns

MOST_LISTED = 20
_OWN = ("new", "stop", "status", "pending", "whoami", login.COMMAND, "help")
DESCRIPTIONS = {name: NOTICES[f"help_{name}"] for name in _OWN}
_OF_FEATURES = {name: (feature, command) for feature in FEATURES for name, command in feature.commands.items()}


def described(project: Project, seeds: Collection[Seed]) -> dict[str, str]:
    """The gateway's own commands, where these seeds serve."""
    return DESCRIPTIONS | {
        name: command.description
        for name, (feature, command) in _OF_FEATURES.items()
        if any(feature.load(command.is_offered)(project, seed) for seed in seeds)
    }


def names(seed: Seed) -> set[str]:
    """Every command that is answered where this seed serves, whether or not help lists it."""
    return {*DESCRIPTIONS, *_IN_CONVERSATION, *_OF_FEATURES, *seed.skills.commands, "pair"}


def run(tx: Tx, project: Project, account: str, command: Command, actor: Actor, key: str) -> Notice | None:
    """Returns None for a command that was run before."""
    if not first_time(tx, key):
        return None
    here, address = route(project, account, command.place), address_of(account, command.place)
    wording = wording_at(project, account, command.place)
    if command.name == "pending" and is_reviewer(tx, project, actor):
        return _pending_for_reviewer(tx, project, here, address, actor, wording)
    if command.name == "whoami":
        return Notice(_whoami(project, address, actor, wording))
    answer = _answer(tx, project, account, here, command, actor, wording)
    return Notice(answer) if answer and isinstance(answer, str) else answer or None


def _answer(
    tx: Tx, project: Project, account: str, here: Route | None, command: Command, actor: Actor, wording: Wording
) -> str | Notice:
    if command.name == "pair":
        return pairing.pair(tx, project, actor, command.text, wording)
    if command.name in _OF_FEATURES and (not here or is_admitted(tx, project, here, command.author, actor)):
        feature, declared = _OF_FEATURES[command.name]
        answer: str | Notice = feature.load(declared.run)(tx, project, here and here.seed, account, command, actor)
        return answer
    if not here:
        return wording.say("no_seed")
    if not is_admitted(tx, project, here, command.author, actor):
        return recap.sentences(wording.say("not_admitted"), wording.say("show_your_id"))
    return _IN_CONVERSATION.get(command.name, _help)(tx, project, here, actor)


def _wording(project: Project, here: Route) -> Wording:
    return wording_at(project, here.address.account, here.place)


def _whoami(project: Project, address: Address, actor: Actor, wording: Wording) -> str:
    key = "whoami_known" if actor.id in project.people else "whoami"
    lines = [
        wording.say(key, id=code(actor.id), name=code(project.people.key(actor.id))),
        wording.say("whoami_chat", address=code(str(address._replace(thread=None)))),
    ]
    if address.thread:
        lines.append(wording.say("whoami_thread", address=code(str(address))))
    return "\n".join(lines)


def _new(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    say = _wording(project, here).say
    if not (talk := tx.get(Conversation, id=here.conversation)):
        may_have_threads = not (here.place.thread or here.place.peer or here.address.account == CONSOLE)
        return recap.sentences(say("nothing_to_forget"), say("new_in_thread") * may_have_threads)
    tx.update(Conversation, {"id": talk.id}, cleared=talk.counter)
    for table, _ in decisions(lambda table: table.cleared_by_new):
        tx.delete(table, conversation=talk.id)
    record(tx, "conversation.cleared", here.seed.id, actor.id, address=str(here.address))
    waiting = _asked_here(tx, here)
    for approval in waiting:
        records.warn_of_repeats(tx, project, approval)
    tools = recap.listed(code(approval.tool or "") for approval in waiting)
    return recap.sentences(say("new"), tools and say("still_waiting", calls=tools))


def _leave(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    say = _wording(project, here).say
    if handoffs.open_in(tx, here.conversation):
        return say("cannot_leave")
    if here.place.peer or not (here.place.thread and tx.update(Conversation, {"id": here.conversation}, has_left=True)):
        return say("nothing_to_leave")
    record(tx, "conversation.left", here.seed.id, actor.id, address=str(here.address))
    return say("left_thread")


def _status(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    open_turns = tx.find(TurnRow, status=turns.OPEN, conversation=here.conversation)
    questions = {
        each.id for each in records.holding_turns(tx, conversation=here.conversation) if KINDS[each.kind].for_requester
    }
    waiting = sum(turn.status == TurnStatus.WAITING and turn.waits_on not in questions for turn in open_turns)
    seed, wording = here.seed, _wording(project, here)
    say = wording.say
    who = say("status_seed", name=escape(seed.name), level=seed.policy.level.name)
    lines = [recap.sentences(who, say("status_paused") * pauses.is_paused(tx, seed.id))]
    if not wording.public:
        lines.append(say("status_tools", tools=", ".join(map(code, seed.tools)) or "none"))
        for status in hooks(lambda feature: feature.status):
            lines += status(tx, project, seed, here.conversation)
    return "\n".join([*lines, say("status_turns", running=len(open_turns) - waiting, waiting=waiting)])


def _pending(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    return _listed(project, _asked_here(tx, here), _wording(project, here))


def _pending_for_reviewer(
    tx: Tx, project: Project, here: Route | None, address: Address, actor: Actor, wording: Wording
) -> Notice:
    """Also the newest of those that they can decide. Of these, a room may see the ones whose cards it has."""
    own, kinds = _asked_here(tx, here), kinds_where(lambda kind: kind.awaited)
    newest = tx.find(Approval, "-created_at", 10 * MOST_LISTED, status=Status.PENDING, kind=kinds)
    deciders = [(each, KINDS[each.kind].approvers(tx, project, each)) for each in newest]
    theirs = [(each, approver_set) for each, approver_set in deciders if approver_set.includes(actor)]
    rooms = {address, address._replace(thread=None)}
    whole = _listed(project, [*own, *(each for each, _ in theirs)], replace(wording, public=False))
    shown = [*own, *(each for each, approver_set in theirs if not rooms.isdisjoint(approver_set.channels))]
    public = _listed(project, shown, wording, "nothing_pending_here")
    return Notice(whole, in_public=public if (own or theirs) and public != whole else None)


def _asked_here(tx: Tx, here: Route | None) -> Sequence[Approval]:
    """What this conversation's turns need approved. A seed's question is not among it."""
    held = records.holding_turns(tx, conversation=here.conversation) if here else []
    return [each for each in held if KINDS[each.kind].awaited]


def _listed(project: Project, found: Sequence[Approval], wording: Wording, nothing: str = "nothing_pending") -> str:
    lines = [
        f"- {code(each.id)}: {code(each.tool or each.kind)} for {code(project.people.label(each.request.requester))}"
        for each in {approval.id: approval for approval in found}.values()
    ]
    more = ["- …"] if len(lines) > MOST_LISTED else []
    return wording.say(
        "pending" if lines else nothing, requests="\n".join(lines[:MOST_LISTED] + more), count=len(lines)
    )


def _help(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    seed, wording = here.seed, _wording(project, here)
    is_named = seed.name != seed.id or not wording.public
    about = recap.sentences(f"**{escape(seed.name)}**." * is_named, escape(seed.settings.description or ""))
    can_sign_in = project.settings.http and not wording.public and here.address.account != CONSOLE
    names = [name for name in described(project, [seed]) if can_sign_in or name != login.COMMAND]
    listed = {name: wording.say(f"help_{name}") for name in names} | skill_commands.of_seed(seed)
    lines = "\n".join(f"- `{name}`: {escape(description)}" for name, description in listed.items())
    return f"{about}\n\n{wording.say('help', commands=lines)}".lstrip()


def _start(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    return here.seed.settings.greeting or _help(tx, project, here, actor)


Handler = Callable[[Tx, Project, Route, Actor], str]
BY_MENTION: dict[str, Handler] = {"new": _new, "stop": stop_everything, "leave": _leave}
_IN_CONVERSATION: dict[str, Handler] = BY_MENTION | {"status": _status, "pending": _pending, "start": _start}
