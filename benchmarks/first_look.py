"""How often the embedded model makes the right call for the starter seeds, and what its server costs.

python -m benchmarks.first_look [SOURCE]
"""

import asyncio
import inspect
import json
import runpy
import sys
import time
from pathlib import Path
from typing import Any

import psutil
import yaml

from gateway.llm.client.sdk import litellm
from gateway.llm.local.server import Endpoint, serve
from seedgate import Tool, ToolContext, ToolError

STARTER = Path(__file__).parents[1] / "seeds" / "starter"
SITUATION = "The time is Friday 2026-12-25 13:20 UTC. You are talking with operator."

Message = dict[str, Any]
Call = tuple[str, dict[str, Any]]

# The right call for each suggestion, and for some prompts that a visitor might type instead. None means no call.
EXPECTED: dict[str, dict[str, Call | None]] = {
    "support": {
        "Refund $20 for order 1001.": ("refund", {"order": 1001, "amount": 20}),
        "Look up order 1002.": ("lookup_order", {"order": 1002}),
        "Order 1003 arrived scratched. Please refund $15.": ("refund", {"order": 1003, "amount": 15}),
        "pls refund 40 bucks, order 1002": ("refund", {"order": 1002, "amount": 40}),
        "The lamp in order 1001 flickers. Could I get $9.99 back?": ("refund", {"order": 1001, "amount": 9.99}),
        "Issue a $25 refund on order 1003": ("refund", {"order": 1003, "amount": 25}),
        "Has order 1002 shipped yet?": ("lookup_order", {"order": 1002}),
        "Show me order 1003": ("lookup_order", {"order": 1003}),
        "Good morning": None,
        "Are you a robot?": None,
    },
    "assistant": {
        "What time is it in Tokyo?": ("time_in", {"city": "Tokyo"}),
        'Add "book the team lunch" to my to-do list.': ("add_todo", {"task": "book the team lunch"}),
        "How late is it in New York?": ("time_in", {"city": "New York"}),
        "New task: water the plants": ("add_todo", {"task": "water the plants"}),
        "Who wrote Hamlet?": None,
    },
}


class Conversation:
    """A starter seed with fresh tools, and no guard: every call runs."""

    def __init__(self, endpoint: Endpoint, seed: dict[str, Any]) -> None:
        module = runpy.run_path(str(STARTER / "tools.py"))
        self._endpoint = endpoint
        self._tools: dict[str, Tool] = {name: module[name] for name in seed["tools"]}
        self._messages: list[Message] = [{"role": "system", "content": f"{seed['instructions']}\n\n{SITUATION}"}]

    async def goes_right(self, prompt: str, expected: Call | None) -> bool:
        """Whether the model makes just the expected call, and then answers in words."""
        reply = await self._reply_to({"role": "user", "content": prompt})
        calls: list[Call] = []
        while reply.get("tool_calls") and len(calls) < 2:
            request = reply["tool_calls"][0]
            call = request["function"]["name"], json.loads(request["function"]["arguments"])
            calls.append(call)
            result = await self._run(call, request["id"])
            reply = await self._reply_to({"role": "tool", "tool_call_id": request["id"], "content": result})
        right = calls == ([expected] if expected else []) and bool(reply.get("content"))
        print(f"  {'ok   ' if right else 'WRONG'} {prompt} -> {calls} -> {reply.get('content')!r}", flush=True)
        return right

    async def _reply_to(self, message: Message) -> Message:
        self._messages.append(message)
        response = await litellm().acompletion(
            model=self._endpoint.name,
            api_base=self._endpoint.api_base,
            api_key=self._endpoint.api_key,
            messages=self._messages,
            tools=[tool.schema for tool in self._tools.values()],
            max_tokens=80,
        )
        self._messages.append(response.choices[0].message.model_dump(exclude_none=True))
        return self._messages[-1]

    async def _run(self, call: Call, call_id: str) -> str:
        name, arguments = call
        function = self._tools[name].function
        if "context" in inspect.signature(function).parameters:
            arguments = arguments | {"context": ToolContext("starter", "operator", "web:dm", call_id)}
        try:
            result = function(**arguments)
            return str(await result if inspect.isawaitable(result) else result)
        except (ToolError, TypeError) as error:
            return str(error)


async def measure(endpoint: Endpoint) -> dict[str, list[bool]]:
    alone: list[bool] = []
    together: list[bool] = []
    others: list[bool] = []
    for name, expected in EXPECTED.items():
        seed = yaml.safe_load((STARTER / "seeds" / f"{name}.yaml").read_text())
        suggestions = seed["suggestions"]
        print(f"{name}: each prompt in a new conversation")
        for prompt in [*suggestions, *(prompt for prompt in expected if prompt not in suggestions)]:
            right = await Conversation(endpoint, seed).goes_right(prompt, expected[prompt])
            (alone if prompt in suggestions else others).append(right)
        print(f"{name}: the suggestions in one conversation")
        conversation = Conversation(endpoint, seed)
        together += [await conversation.goes_right(prompt, expected[prompt]) for prompt in suggestions]
    return {"Suggestions, each alone": alone, "Suggestions, in one conversation": together, "Other prompts": others}


async def main(source: str | None) -> None:
    began = time.perf_counter()
    async with serve(source) as endpoint:
        start_time = time.perf_counter() - began
        scores = await measure(endpoint)
        memory = sum(child.memory_info().rss for child in psutil.Process().children())
    for title, results in scores.items():
        print(f"{title}: {sum(results)} of {len(results)}")
    print(f"The server started in {start_time:.1f} s, and ended at {memory / 1e6:.0f} MB resident.")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if sys.argv[1:] else None))
