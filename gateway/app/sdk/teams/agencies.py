"""A team, as a program holds it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from gateway.app.sdk.agents import Agent
from gateway.app.sdk.options.outputs import Shape
from gateway.app.sdk.streams import Listener, TextStream
from gateway.app.sdk.teams.execution import run_team
from gateway.app.sdk.teams.options import TeamOptions
from gateway.app.sdk.teams.results import TeamAnswer
from gateway.core.errors import ConfigError
from gateway.features.teams.roster import Utterance
from gateway.llm.client.sdk import load_litellm


class Agency:
    """A team of agents.

    Made by `agency()`. It keeps nothing from one call to the next, so calls may overlap.
    """

    def __init__(self, team_options: TeamOptions, own: Sequence[Agent]) -> None:
        self.team_options, self._own = team_options, own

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
        team_options = replace(self.team_options, shape=Shape(output)) if output else self.team_options
        if not all(agent.setup.callback for agent in team_options.agents()):
            await load_litellm()  # now, so that its seconds count against no deadline
        return await run_team(team_options, Utterance(prompt), None, listener)
