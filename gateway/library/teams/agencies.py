"""A team, as a program holds it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from gateway.basics.errors import ConfigError
from gateway.library.agents import Agent
from gateway.library.calls.tidying import load_litellm
from gateway.library.options.outputs import Shape
from gateway.library.streams import Listener, TextStream
from gateway.library.teams.charters import Charter
from gateway.library.teams.convening import convene
from gateway.library.teams.results import TeamAnswer
from gateway.teams.crew import Said


class Agency:
    """Made by `agency()`. It keeps nothing from one call to the next, so calls may overlap."""

    def __init__(self, charter: Charter, own: Sequence[Agent]) -> None:
        self.charter, self._own = charter, own

    async def generate(self, prompt: str, *, output: Any = None) -> TeamAnswer:
        """Have the team work on one goal. Cancelling the call cancels its members.

        Raises:
            QuorumError: Too few members of a `parallel` team or a `panel` answered.
            LimitError: It reached one of its `controls`, and `on_limit_reached` is `error`.
            ApprovalTimeout: `hitl` did not decide in time, and its `on_timeout` is `error`.
        """
        return await self._call(prompt, output, None)

    def stream(self, prompt: str, *, output: Any = None) -> TextStream:
        """The members' tool calls as they happen, in `full_stream`, and then the team's answer in one piece."""
        return TextStream(lambda listener: self._call(prompt, output, listener))

    async def close(self) -> None:
        """Close the members that the team made. Those that it was given stay open."""
        for agent in self._own:
            await agent.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _call(self, prompt: str, output: Any, listener: Listener | None) -> TeamAnswer:
        if not (isinstance(prompt, str) and prompt.strip()):
            raise ConfigError("The message is empty, or is no text. Give a string with something in it.")
        charter = replace(self.charter, shape=Shape(output)) if output else self.charter
        if not all(agent.setup.callback for agent in charter.agents()):
            await load_litellm()  # now, so that its seconds count against no deadline
        return await convene(charter, Said(prompt), None, listener)
