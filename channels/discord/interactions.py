"""Answers a click, a command or a modal. All that is needed comes with it, so nothing is kept between them."""

import asyncio
from collections.abc import Sequence

from discord import ComponentType, InteractionResponseType, InteractionType, TextStyle
from discord.http import Route

from channels.content import Reply
from channels.contract import Host
from channels.discord import wire
from channels.discord.inbound import read_interaction
from channels.discord.render import Part, render
from channels.discord.rest import Rest
from channels.events import Notice, Prompt, Response

EPHEMERAL = 1 << 6
LONGEST_TITLE = 45
LONGEST_INPUT = 4000

RECEIVED = Notice("Got it.")
NOT_YET = Notice("This is not saved yet. If no confirmation follows here within a minute, please try again.")
FAILED = Notice("That did not go through. Please try again.")
TOO_LATE_FOR_A_MODAL = Notice("The form could not be opened. Please press the button again.")


class Responder:
    """The handler of one interaction, from storing it to answering it."""

    def __init__(self, rest: Rest, interaction: wire.Interaction) -> None:
        self._rest = rest
        self._interaction = interaction
        self._is_command = interaction.type == InteractionType.application_command.value

    async def run(self, host: Host, defer_after: float) -> None:
        """If the host fails in time, nothing is acknowledged, and Discord tells the person so."""
        receiving = asyncio.create_task(host.receive(read_interaction(self._interaction)))
        try:
            await asyncio.wait([receiving], timeout=defer_after)
            if receiving.done():
                await self._answer(receiving.result())
            else:
                await self._answer_late(receiving)
        finally:
            receiving.cancel()

    async def _answer(self, response: Response) -> None:
        if isinstance(response, Prompt) and self._interaction.type != InteractionType.modal_submit.value:
            await self._respond(InteractionResponseType.modal, modal(response))
        elif parts := self._parts(response):
            await self._respond(InteractionResponseType.channel_message, parts[0].payload(EPHEMERAL))
            await self._follow_up(parts[1:])
        else:
            await self._respond(InteractionResponseType.deferred_message_update, None)

    async def _answer_late(self, receiving: asyncio.Task[Response]) -> None:
        """A deferral would look like success, and Discord never sends an interaction again if this process dies."""
        try:
            await self._answer(NOT_YET)
        finally:
            await asyncio.wait([receiving])  # the event counts even if Discord has given up on it
        await self._follow_up(self._parts(FAILED if receiving.exception() else receiving.result() or RECEIVED))
        receiving.result()  # a failure still has to be logged

    def _parts(self, response: Response) -> Sequence[Part]:
        """A modal can only be the first response, and a command cannot go without an answer."""
        if isinstance(response, Prompt):
            response = TOO_LATE_FOR_A_MODAL
        elif response is None and self._is_command:
            response = RECEIVED
        return render(Reply(markdown=response.markdown)) if response else ()

    async def _respond(self, kind: InteractionResponseType, data: dict[str, object] | None) -> None:
        route = self._route("/interactions/{webhook_id}/{webhook_token}/callback", self._interaction.id)
        await self._rest.call(route, json={"type": kind.value} | ({"data": data} if data else {}))

    async def _follow_up(self, parts: Sequence[Part]) -> None:
        for part in parts:
            route = self._route("/webhooks/{webhook_id}/{webhook_token}", self._interaction.application_id)
            await self._rest.call(route, json=part.payload(EPHEMERAL))

    def _route(self, path: str, id: str) -> Route:
        """These two names give each interaction a rate limit bucket of its own."""
        return Route("POST", path, webhook_id=id, webhook_token=self._interaction.token)


def modal(prompt: Prompt) -> dict[str, object]:
    box = {"type": ComponentType.text_input.value, "custom_id": "text", "style": TextStyle.paragraph.value}
    # A text that does not fit is left out: cut short, it could be submitted for the whole.
    initial = {"value": prompt.initial} if 0 < len(prompt.initial) <= LONGEST_INPUT else {}
    return {
        "custom_id": prompt.value,
        "title": _title(prompt.title),
        "components": [{"type": ComponentType.label.value, "label": _title(prompt.label), "component": box | initial}],
    }


def _title(text: str) -> str:
    return text if len(text) <= LONGEST_TITLE else f"{text[: LONGEST_TITLE - 1]}…"
