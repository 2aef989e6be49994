"""A model that is a function, and each surface behind one way of asking it."""

import inspect
import itertools
import json

from seedgate import Gateway, Guardrail, GuardrailResult, Tool, agent, generate_text, gmi, tool

SURFACES = ("generation", "agent", "gmi", "gateway")
GATEWAY_OPTIONS = ("guardrails", "hitl", "output", "controls", "provenance", "observability")
_ids = itertools.count()


def call(tool, /, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": f"call_{next(_ids)}", "function": function}]}


class Scripted:
    """It plays its steps in order, and then says `done`. A step is a text, a message or a function that gives one."""

    def __init__(self, *steps):
        self.steps, self.requests, self.offered, self.options = list(steps), [], [], []

    async def __call__(self, messages, tools, options):
        self.requests.append(messages)
        self.offered.append([each["function"]["name"] for each in tools])
        self.options.append(options)
        step = self.steps.pop(0) if self.steps else "done"
        step = step() if callable(step) else step
        step = await step if inspect.isawaitable(step) else step
        message = {"content": step} if isinstance(step, str) else step
        return message | {"usage": {"prompt_tokens": 100, "completion_tokens": 10}}

    def seen(self, index=-1):
        return json.dumps(self.requests[index], ensure_ascii=False)

    @property
    def results(self):
        return [message["content"] for message in self.requests[-1] if message["role"] == "tool"]


class Shop:
    def __init__(self):
        self.ran = ran = []

        @tool(read_only=True)
        async def lookup(order: int) -> str:
            """Look up an order."""
            ran.append(("lookup", order))
            return "shipped"

        @tool(capabilities=["financial"], preview=lambda order, amount: f"${amount:g} on #{order}")
        async def refund(order: int, amount: float) -> str:
            """Refund an order."""
            ran.append(("refund", order, amount))
            return "refunded"

        @tool(read_only=True, open_world=True)
        async def browse() -> str:
            """Read a page."""
            return "A page from outside."

        @tool
        async def note(text: str) -> str:
            """Add a note."""
            ran.append(("note", text))
            return "noted"

        self.lookup, self.refund, self.browse, self.note = lookup, refund, browse, note
        self.tools = [lookup, refund, browse, note]


class NoPineapple(Guardrail):
    name = "no_pineapple"

    async def check_input(self, text, context):
        return GuardrailResult("block") if "pineapple" in text else None

    check_output = check_input


def gateway_of(model, settings=None, seed=None, **options):
    seeds = {"desk": {"instructions": "Help.", **(seed or {})}}
    return Gateway({"embeddings": "off", **(settings or {})}, seeds, model=model, **options)


async def ask(surface, model, *prompts, **options):
    """The last answer. Each prompt is sent by the same user, in a session of its own."""
    prompts = prompts or ("Hello.",)
    if surface == "generation":
        return [await generate_text(each, model=model, **{"max_steps": 5} | options) for each in prompts][-1]
    if surface != "gateway":
        async with {"agent": agent, "gmi": gmi}[surface](instructions="Help.", model=model, **options) as made:
            return [await made.session(user_id="ana").send(each) for each in prompts][-1]
    own = {name: options.pop(name) for name in GATEWAY_OPTIONS if name in options}
    tools = options.pop("tools", [])
    seed = options | {"tools": [getattr(each, "name", each) for each in tools], "knowledge": options.pop("rag", None)}
    seed.pop("rag", None)
    if "permissions" in seed:
        seed["security"] = {"permissions": seed.pop("permissions")}
    async with gateway_of(model, seed=seed, tools=[each for each in tools if isinstance(each, Tool)], **own) as gw:
        return [await gw.process("desk", each, user="ana") for each in prompts][-1]
