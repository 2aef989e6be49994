"""What takes the place of the model, the tools and the MCP servers in a scenario."""

import contextlib
import json
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.turn import Call, Message
from gateway.app.scenarios.scenario import Scenario, ScriptedReply
from gateway.config.project import Project
from gateway.config.variables import placeholders_in
from gateway.core.errors import ActionError
from gateway.core.names import could_be_remote
from gateway.core.secrets import Secrets
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result
from gateway.core.tool.signature import Arguments
from gateway.features.mcp.definitions import Caller, Definition, Offer, ServerDown, offer_of
from gateway.features.mcp.inspection import with_offers
from gateway.features.teams import admission
from gateway.features.usage.budgets import AUDITOR, CHAT, FALLBACK
from gateway.features.usage.models import ROUTER
from gateway.storage.db.transaction import new_id

if TYPE_CHECKING:
    from gateway.features.mcp.session import Session

_NO_OBJECTION = {
    "passed": True,
    "severity": "none",
    "contradicted": [],
    "unsupported": [],
    "forbidden": False,
    "off_topic": False,
    "complexity": "complex",
}
"""The verdict of the auditor, of the packs `grounding` and `topicality`, and of the router."""


class StandIns:
    """The tools of one run of a scenario."""

    def __init__(self, project: Project, scenario: Scenario) -> None:
        self._scenario, self._built_ins = scenario, project.code.built_ins
        self.results: dict[str, object] = {}  # of scripted calls that have their own, by the script's id for them

    def __call__(self, tool: Tool, call: Call) -> Tool:
        if call.provider_id in self.results:
            result = self.results[call.provider_id]
        elif tool.name in self._scenario.real or (self._is_internal(tool) and tool.name not in self._scenario.tools):
            return tool
        else:
            result = self._scenario.tools.get(tool.name)

        async def stand_in(**_: object) -> object:
            return result

        return replace(tool, function=stand_in)

    def _is_internal(self, tool: Tool) -> bool:
        """Memory, knowledge and skills are part of the seed, and change nothing but the throwaway store."""
        built_in = self._built_ins.get(tool.name)
        return tool.withdraws or bool(built_in and built_in.implied_by and not tool.composite)


class Script:
    """The model of one scripted turn. It is asked in place of every model that the turn calls."""

    def __init__(self, replies: Iterable[ScriptedReply], stand_ins: StandIns) -> None:
        self.replies, self._stand_ins = deque(replies), stand_ins

    async def reply(self, role: str) -> AsyncGenerator[Message]:
        if role in (AUDITOR, ROUTER):
            yield {"role": "assistant", "content": json.dumps(_NO_OBJECTION)}
        elif role not in (CHAT, FALLBACK, admission.ROLE):
            raise ModelDown(f"a scripted turn has no model for the role `{role}`")
        elif not self.replies:
            raise ModelDown("`model` has no reply left. End it with a text")
        else:
            yield self._message(self.replies.popleft())

    def _message(self, reply: ScriptedReply) -> Message:
        if not reply.call:
            return {"role": "assistant", "content": reply.text}
        id, function = new_id(), {"name": reply.call, "arguments": json.dumps(reply.arguments, ensure_ascii=False)}
        if "returns" in reply.model_fields_set:
            self._stand_ins.results[id] = reply.returns
        calls = [{"id": id, "type": "function", "function": function}]
        return {"role": "assistant", "content": reply.text, "tool_calls": calls}


@contextlib.asynccontextmanager
async def isolated(
    project: Project, scenario: Scenario, listed: Mapping[str, Offer], secrets: Secrets
) -> AsyncIterator[Project]:
    """The project with its servers' tools, but with no server or vector store that a turn could connect to.

    `listed` is what each server last listed to the gateway. Only one with a tool under `real` is started.
    """
    async with contextlib.AsyncExitStack() as stack:
        offers = {}
        for server, settings in project.settings.tools.mcp.items():
            if any(could_be_remote(name, server) and name not in project.code.tools for name in scenario.real):
                offers[server] = await _connected(project, server, secrets, stack)
            elif server in listed and listed[server].tools:
                offers[server] = listed[server]
            else:
                offers[server] = offer_of(server, settings, _assumed(scenario, server), _caller(None))
        whole = with_offers(project, offers) if offers else project
        embeddings = project.settings.embeddings if scenario.needs_a_model else None
        tools = project.settings.tools.model_copy(update={"mcp": {}})
        changes = {"tools": tools, "chroma": None, "embeddings": embeddings}
        yield replace(whole, settings=project.settings.model_copy(update=changes))


async def _connected(project: Project, server: str, secrets: Secrets, stack: contextlib.AsyncExitStack) -> Offer:
    from gateway.features.mcp.session import open_session

    settings = project.settings.tools.mcp[server]
    if unset := placeholders_in(settings.url or "", *settings.command, *settings.secrets):
        raise ActionError(f"a tool of the MCP server `{server}` is under `real`, so set {', '.join(unset)}")
    try:
        opened = open_session(settings, project.path.parent, secrets, on_news=lambda: None)
        session = await stack.enter_async_context(opened)
        return offer_of(server, settings, await session.definitions(), _caller(session))
    except ServerDown as error:
        raise ActionError(f"the MCP server `{server}` cannot be reached: {error}") from None


def _caller(session: "Session | None") -> Caller:
    async def call(definition: Definition, arguments: Arguments, _: object) -> Result:
        assert session, "a tool that is not under `real` has a stand-in"
        return await session.call(definition.name, arguments)

    return call


def _assumed(scenario: Scenario, server: str) -> list[Definition]:
    """The tools of a server that has never listed them: those that the scenario names, with any arguments."""
    names = dict.fromkeys(name for _, name in scenario.named_tools() if could_be_remote(name, server))
    scripted = [reply for step in scenario.steps for reply in step.model]
    return [
        Definition(
            name=name.removeprefix(f"{server}_"),
            parameters={
                "type": "object",
                "properties": {key: {} for reply in scripted if reply.call == name for key in reply.arguments},
                "additionalProperties": True,
            },
        )
        for name in names
    ]
