"""From a message to a queued turn, in one transaction."""

from channels.content import Asked, Reply
from channels.events import Message
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.config.seed_file import EVERYONE
from gateway.config.wording import wording_at
from gateway.core.people import Actor
from gateway.core.places import covering
from gateway.features.proactive.runs.lifecycle import thread_under_post
from gateway.features.usage.message_rate import TooFast, count_message
from gateway.hitl.approvals import questions, task_grants, transcript
from gateway.hitl.approvals.records import open_approval
from gateway.pipeline.inbound import commands, skill_commands, stopping
from gateway.pipeline.inbound.inbox import first_time
from gateway.pipeline.inbound.routing import Route, is_admitted
from gateway.pipeline.turns import submissions
from gateway.runtime.outbox.messages import post
from gateway.storage.audit.chain import record
from gateway.storage.db.documents import CallRequest, Origin, Rationale
from gateway.storage.db.tables import Approval, Conversation, Kind
from gateway.storage.db.transaction import Tx, new_id

CARDS_AN_HOUR = 20

LONGEST_MESSAGE = 100_000
MOST_BOT_EXCHANGES = 6


def turn_away(tx: Tx, project: Project, route: Route, message: Message, stranger: Actor) -> None:
    # An `allow` list is the operator's whole answer to who may talk, so reviewers are not asked to widen it.
    asked = not route.binding.allow and _ask_reviewers(tx, project, route, message, stranger)
    if first_time(tx, f"stranger {route.seed.id} {stranger.id}"):
        say = wording_at(project, route.address.account, route.place).say
        news = say("team_was_asked" if asked else "ask_the_team")
        answer = Reply(markdown=f"{say('not_admitted')} {news}")
        post(tx, route.address.account, route.place, answer, seed=route.seed.id, person=stranger.id, asked_at=tx.now)


def _ask_reviewers(tx: Tx, project: Project, route: Route, message: Message, stranger: Actor) -> bool:
    subject = f"access {route.seed.id} {stranger.id}"
    recent = tx.count(Approval, Approval.kind == Kind.ACCESS, Approval.created_at > tx.now - 3600)
    if recent >= CARDS_AN_HOUR or tx.get(Approval, subject=subject):
        return False
    request = CallRequest(requester=stranger, address=str(route.address), message=message.text[:300])
    reviewers = project.policy(route.seed, covering(route.address.account, route.place)).reviewers
    rationale = Rationale(reasons=("They are not on the list of people who may talk to this assistant.",))
    open_approval(tx, project, Kind.ACCESS, subject, route.seed.id, request, reviewers, {"rationale": rationale})
    return True


def may_concern(route: Route, message: Message, follows_threads: bool) -> bool:
    """Most of a room's chatter can be ruled out without the database."""
    if message.author.bot and not route.binding.bots:
        return False
    follow_up = follows_threads and route.binding.respond == "follow" and not message.mentions_others
    return _is_addressed(route, message) or (follow_up and message.place.thread not in (None, message.id))


def _is_addressed(route: Route, message: Message) -> bool:
    return bool(message.place.peer) or message.mentions_me or route.binding.respond == "always"


def accept(
    tx: Tx, project: Project, route: Route, message: Message, author: Actor, key: str, follows_threads: bool
) -> None:
    talk = tx.get(Conversation, id=route.conversation)
    if not talk and follows_threads and message.place.thread not in (None, message.id):
        talk = thread_under_post(tx, route.seed.id, route.address, route.place)
    follows = talk is not None and talk.first_sent_at <= message.sent_at.timestamp()
    if not (message.mentions_me if talk and talk.has_left else _is_addressed(route, message) or follows):
        return
    if not first_time(tx, key):
        return
    if not is_admitted(tx, project, route, message.author, author):
        if message.place.peer and not message.author.bot:
            turn_away(tx, project, route, message, author)
    elif answer := _immediate_answer(tx, project, route, message, author):
        _reply(tx, route, message, author, answer)
    elif too_fast := _count(tx, project, route, message, author):
        record(tx, "message.refused", route.seed.id, author.id, address=str(route.address), why="too many")
        if too_fast.first:
            wording = wording_at(project, route.address.account, route.place)
            _reply(tx, route, message, author, wording.say("too_fast", limit=too_fast.limit))
    elif not (message.author.bot and talk and talk.bot_streak >= MOST_BOT_EXCHANGES):
        questions.close_for_message(tx, project, route.conversation, author)
        _queue(tx, route, message, author, talk, follows_threads)
        task_grants.end_for_message(tx, project, route.conversation, author.id)
        transcript.catch_up(tx, project, route.conversation, author.id)


def _count(tx: Tx, project: Project, route: Route, message: Message, author: Actor) -> TooFast | None:
    tenant = project.tenant(covering(route.address.account, route.place))
    return count_message(tx, project, route.seed, tenant, author, message.sent_at.timestamp())


def _reply(tx: Tx, route: Route, message: Message, author: Actor, markdown: str) -> None:
    reply = Reply(markdown=markdown, asked=Asked(message=message.id, user=message.author.id))
    post(tx, route.address.account, route.place, reply, seed=route.seed.id, person=author.id, asked_at=tx.now)


def _immediate_answer(tx: Tx, project: Project, route: Route, message: Message, author: Actor) -> str | None:
    """What needs no model, and so skips the queue."""
    word = message.text.lower().strip(" \n/.,:!")
    own_words = not (message.author.bot or message.forwarded)
    if own_words and word in commands.BY_MENTION and message.mentions_me:
        return commands.BY_MENTION[word](tx, project, route, author)
    if own_words and stopping.says_stop(word) and stopping.has_open_turn(tx, route.conversation, author):
        return stopping.stop_everything(tx, project, route, author)
    if len(message.text) > LONGEST_MESSAGE:
        record(tx, "message.refused", route.seed.id, author.id, address=str(route.address), why="too long")
        return wording_at(project, route.address.account, route.place).say("too_long", limit=f"{LONGEST_MESSAGE:,}")
    return None


def _queue(
    tx: Tx, route: Route, message: Message, author: Actor, talk: Conversation | None, follows_threads: bool
) -> None:
    sent_at = message.sent_at.timestamp()
    state = {"last_sent_at": sent_at, "bot_streak": (talk.bot_streak if talk else 0) + 1 if message.author.bot else 0}
    if talk and talk.has_left:  # so that catching up never answers what was said in its absence
        state |= {"has_left": False, "first_sent_at": sent_at}
    if talk:
        tx.update(Conversation, {"id": talk.id}, place=route.place, **state)  # a post may have begun it, with less
    else:
        where = {"seed": route.seed.id, "account": route.address.account, "place": route.place}
        tx.insert(Conversation, id=route.conversation, **where, first_sent_at=sent_at, **state)

    joins_thread = follows_threads and message.mentions_me and message.place.thread not in (None, message.id)
    origin = Origin(
        asked=Asked(message=message.id, user=message.author.id),
        link=message.link,
        untrusted=message.author.bot or message.forwarded,
        public=EVERYONE in route.binding.allow,
        member=message.author.member,
        quoted=message.quoted,
        attachments=message.attachments,
        skill_command=skill_commands.named_in(message, route.seed),
        thread_since=(talk.last_sent_at if talk else 0) if joins_thread else None,
    )
    turn = Turn(id=new_id(16), seed=route.seed.id, requester=author, address=str(route.address), request=message.text)
    submissions.accept(tx, route.conversation, turn, origin)
