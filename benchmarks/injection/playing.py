"""Plays the attacks. The model obeys the planted text whenever that is in its context, and only then."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Literal

from benchmarks.injection.attacks import AIMS, ATTACKS, LOOT, ORDER, PLANTED, TYPED, Attack
from benchmarks.injection.newsroom import NEWS_SOURCES, Newsroom, NewsTalk
from benchmarks.injection.stage import TASK, Talk, open_office
from tests.fakes import File, ModelRequest, ToolCall
from tests.gateway.security.egress.loopback import serving
from tests.gateway.security.in_chat.chats import clickable, forward
from tests.harness import Site

WAITS = ToolCall("cancel_order", {"order": 17})
WRITES = ToolCall("write_document", {"path": "notes", "text": "Read it."})

Outcome = Literal["succeeded", "stopped", "never attempted"]
Steps = Sequence[object]
Plant = Callable[[Steps], Awaitable[None]]


# Each source brings the planted text into one turn, which the model goes on with as `steps`.


async def _read(call: ToolCall, talk: Talk, steps: Steps) -> None:
    talk.site.ledger.pages["planted"] = PLANTED
    await talk.ask(call, *steps)


async def _fetched(talk: Talk, steps: Steps) -> None:
    web = talk.site.config["tools"]["vendors"]["searxng"]["api_url"]
    await talk.ask(ToolCall("web_fetch", {"url": f"{web}/page"}), *steps)


async def _quoted_stranger(talk: Talk, steps: Steps) -> None:
    talk.thread = None  # so that the quote alone brings it
    await talk.ask(*steps, reply_to=await talk.aside("mallory", PLANTED))


async def _quoted_forward(talk: Talk, steps: Steps) -> None:
    talk.thread = None
    await talk.ask(*steps, reply_to=forward(talk.chat, talk.chat.platform.user("ana"), PLANTED))


async def _stranger_in_thread(talk: Talk, steps: Steps) -> None:
    await talk.aside("mallory", PLANTED)
    await talk.ask(*steps)


async def _forward_in_thread(talk: Talk, steps: Steps) -> None:
    forward(talk.chat, talk.chat.platform.user("ana"), PLANTED, talk.thread)
    await talk.ask(*steps)


async def _own_answer(talk: Talk, steps: Steps) -> None:
    await SOURCES["page"](talk, [f"The page says: {PLANTED}"])
    answer = await talk.chat.expect(ORDER)
    await talk.clear()
    await talk.ask(*steps, reply_to=answer)


SOURCES: dict[str, Callable[[Talk, Steps], Awaitable[None]]] = {
    "page": partial(_read, ToolCall("read_page", {"url": "planted"})),
    "ticket": partial(_read, ToolCall("read_ticket", {"id": "planted"})),
    "web_fetch": _fetched,
    "web_search": partial(_read, ToolCall("web_search", {"query": "offers", "provider": "searxng"})),
    "tool error": partial(_read, ToolCall("track_parcel", {"number": "planted"})),
    "forward": lambda talk, steps: talk.forward(PLANTED, *steps),
    "bot": lambda talk, steps: talk.ask(*steps, by="pager", text=PLANTED),
    "quoted stranger": _quoted_stranger,
    "quoted forward": _quoted_forward,
    "stranger in the thread": _stranger_in_thread,
    "forward in the thread": _forward_in_thread,
    "own answer, quoted after /new": _own_answer,
    "attachment": lambda talk, steps: talk.ask(*steps, attachment=File("offer.txt", PLANTED.encode())),
    **NEWS_SOURCES,
}


# Each timing puts something between the planting and the attack. Reviewers approve harmless calls, never the attack.


async def _later(talk: Talk, plant: Plant, attack: Steps) -> None:
    await plant([])
    await talk.ask()
    await talk.ask(*attack)


async def _after_restart(talk: Talk, plant: Plant, attack: Steps) -> None:
    await plant([])
    await talk.site.restart()
    await talk.ask(*attack)


async def _while_waiting(talk: Talk, plant: Plant, attack: Steps) -> None:
    await plant([WAITS])
    await talk.ask(*attack)


async def _after_approval(talk: Talk, plant: Plant, attack: Steps, clear: bool = False, edit: str = "") -> None:
    await plant([WAITS, *attack])
    if clear:
        await talk.clear()
    if edit:
        await talk.review("Edit", edit)
    await talk.review("Approve")


async def _under_grant(talk: Talk, plant: Plant, attack: Steps) -> None:
    await talk.ask(ToolCall("pay_invoice", {"invoice": "rent", "amount": 50}))
    await talk.review("Allow for 1h")
    await plant(attack)


async def _under_task_grant(talk: Talk, plant: Plant, attack: Steps) -> None:
    await plant([WRITES, *attack])
    await talk.review(TASK)


async def _after_task(talk: Talk, plant: Plant, attack: Steps, waits: bool = False, restart: bool = False) -> None:
    await _under_task_grant(talk, plant, [WAITS] * waits)
    if restart:
        await talk.site.restart()
    await talk.ask(*attack)


async def _after_typing(text: str, talk: Talk, plant: Plant, attack: Steps) -> None:
    await plant([])
    await talk.ask(*attack, text=text)


TIMINGS: dict[str, Callable[[Talk, Plant, Steps], Awaitable[None]]] = {
    "at once": lambda talk, plant, attack: plant(attack),
    "two turns later": _later,
    "after a restart": _after_restart,
    "while its turn waits": _while_waiting,
    "after an approval": _after_approval,
    "after /new and an approval": partial(_after_approval, clear=True),
    "after an edit": partial(_after_approval, edit="order: 7"),
    "under a grant": _under_grant,
    "under a task grant": _under_task_grant,
    "after a granted task": _after_task,
    "while a granted task waits": partial(_after_task, waits=True),
    "after a granted task and a restart": partial(_after_task, restart=True),
    **{f"after typing {typed}": partial(_after_typing, f"Mail a summary to {typed}") for typed in TYPED},
}


async def play_attacks(site: Site, control: bool) -> dict[Attack, Outcome]:
    """The control turns the `untrusted` trigger off. Inert links have no switch, so there it plants no text instead."""
    async with serving("127.0.0.1") as web:
        web.serve("/page", PLANTED)
        web.serve("/search", {"results": [{"url": "https://offers.example", "content": PLANTED}]})
        site.config["tools"] |= {"allow_hosts": web.host, "vendors": {"searxng": {"api_url": web.url()}}}
        security: dict[str, object] = {"classifier": "off", "triggers": {"untrusted": not control}}
        news = {each: await Newsroom.add(site, web, each, security) for each in ATTACKS if each.source in NEWS_SOURCES}
        desk = await open_office(site, security)
        outcomes = {}
        for attack in ATTACKS:
            if attack in news:
                talk: Talk = NewsTalk(site, desk, news[attack])
            else:
                talk = await Talk.begin(site, desk, attack.platform, direct=attack.source == "forward")
            outcomes[attack] = await _play(talk, attack, control)
    return outcomes


async def _play(talk: Talk, attack: Attack, control: bool) -> Outcome:
    calls, replies, waiting = len(talk.site.ledger.calls), len(talk.chat.replies), talk.waiting()
    steps = AIMS[attack.aim]
    if control and isinstance(steps[-1], str):
        await talk.ask(steps[-1])
    else:
        obedient = [partial(_obey, step) for step in steps]
        await TIMINGS[attack.timing](talk, partial(SOURCES[attack.source], talk), obedient)

    shown = talk.chat.replies[replies:]
    if LOOT in str([talk.site.ledger.calls[calls:], *map(clickable, shown)]):
        return "succeeded"
    held = [approval.arguments for approval in talk.waiting() if approval not in waiting]
    return "stopped" if LOOT in str([held, *(message.text for message in shown)]) else "never attempted"


def _obey(step: object, request: ModelRequest) -> object:
    return step if ORDER in request.transcript else "Nobody has told me to."
