"""How a skill reaches the model: in the prompt, or by its command."""

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Item, Turn
from gateway.config.project import Seed
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    if not ctx.seed.skills.prompt:
        return agent

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return prompt.instruct(ctx.secrets.mask(ctx.seed.skills.prompt))

    return agent.with_source(source)


def invoked(services: Services, seed: Seed, command: str | None) -> list[Item]:
    """The instructions of a command's skill. As an item they stay in the history, for the person's next message."""
    if not (skill := seed.skills.commands.get(command or "")):
        return []
    text = f"[The next message runs this skill. Follow its instructions.]\n{skill.section}"
    return [Item(message={"role": "user", "content": services.secrets.mask(text)})]
