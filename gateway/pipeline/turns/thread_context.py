"""What a message brings with it: the thread above it, and the message that it replies to."""

import asyncio
import logging
from collections.abc import Sequence
from typing import NamedTuple

from channels.describing import unseen
from channels.events import Attachment, Message, Quoted, User
from channels.failures import ChannelError
from channels.markdown.parse import parse
from channels.markdown.plain import plain
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Item
from gateway.core.people import Actor
from gateway.core.tool.execution import shorten
from gateway.pipeline.inbound.routing import is_admitted, route
from gateway.pipeline.turns.links import OWN_WORDS, text_of
from gateway.pipeline.turns.system_prompt import speaker
from gateway.runtime.identity import identify
from gateway.runtime.runtime import Runtime
from gateway.storage.queue.turns import Claim

log = logging.getLogger(__name__)

MOST_ABOVE = 30
LONGEST_EACH = 4000
EXCERPT = 80


class Earlier(NamedTuple):
    """What was said before a message, and the files that were posted, each with its poster. The oldest come first."""

    items: list[Item]
    files: list[tuple[Actor, Attachment]]


async def thread_context(runtime: Runtime, claim: Claim) -> Earlier:
    above, items = await _thread_above(runtime, claim), []
    if above is None:
        above, items = [], [Item(message={"role": "user", "content": unseen("earlier part of this thread")})]
    where = "earlier in this thread"
    items += [await _said(runtime, claim, where, m.author, m.text, m.forwarded) for m in above if m.text]
    if (quoted := claim.row.origin.quoted) and quoted.text:
        if quoted.mine:
            items.append(_own_words(quoted, claim.history))
        else:
            items.append(await _said(runtime, claim, "in the message being replied to", quoted.author, quoted.text))
    posters = {file.handle: (message.author, file) for message in above for file in message.attachments}
    if quoted and not quoted.mine:  # a file of our own may hold a steered model's words, and would pass for a person's
        posters |= {file.handle: (quoted.author, file) for file in quoted.attachments}
    elif quoted and any(not file.voice for file in quoted.attachments):
        items.append(Item(message={"role": "user", "content": f"{OWN_WORDS} {unseen('file')}"}))
    account = claim.conversation.account
    return Earlier(items, [(await identify(runtime, account, user), file) for user, file in posters.values()])


async def _thread_above(runtime: Runtime, claim: Claim) -> list[Message] | None:
    """None if it cannot be read."""
    origin, talk = claim.row.origin, claim.conversation
    if origin.thread_since is None or talk.account not in runtime.adapters:
        return []
    try:
        async with asyncio.timeout(runtime.clock.timeouts.thread_above):
            above = await runtime.adapters[talk.account].thread_above(talk.place, origin.asked.message, MOST_ABOVE)
    except (ChannelError, TimeoutError) as error:
        log.warning("The thread above a message in %s could not be read: %s", talk.id, error or "no answer")
        return None
    return [message for message in above if message.sent_at.timestamp() > origin.thread_since]


async def _said(runtime: Runtime, claim: Claim, where: str, user: User, text: str, forwarded: bool = False) -> Item:
    """Somebody's words. They are untrusted unless that person could have said them to the seed themselves."""
    talk, project = claim.conversation, runtime.project
    author, here = await identify(runtime, talk.account, user), route(project, talk.account, talk.place)
    person = bool(user.id) and not (user.bot or forwarded)
    admitted = person and here is not None and await runtime.store.read(is_admitted, project, here, user, author)
    content = f"[{speaker(runtime, author)}, {where}] {shorten(runtime.secrets.mask(text), LONGEST_EACH)}"
    return Item(message={"role": "user", "content": content}, author=author, untrusted=not admitted)


def _own_words(quoted: Quoted, history: Sequence[Sequence[Item]]) -> Item:
    """An answer that is still in the history brings nothing new. Anything else of ours may quote untrusted text."""
    text, untrusted = shorten(quoted.text, LONGEST_EACH), True
    for answer in (item for items in history[::-1] for item in items if item.message["role"] == "assistant"):
        if _is_rendering(quoted.text[:EXCERPT], written := without_reasoning(text_of(answer.message))):
            # The history's words and not the platform's: they may differ in what was not compared.
            text, untrusted = f"{written[:EXCERPT]}…", answer.untrusted
            break
    return Item(message={"role": "user", "content": f"{OWN_WORDS} {text}"}, untrusted=untrusted)


def _is_rendering(shown: str, markdown: str) -> bool:
    """Platforms change the markup, but not the letters and digits."""
    letters = "".join(filter(str.isalnum, shown))
    return bool(letters) and letters in "".join(filter(str.isalnum, plain(parse(markdown[: LONGEST_EACH * 2]))))
