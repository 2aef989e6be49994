"""Those who exist outside a team and may be seated in one."""

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.config.agencies import Persona
from gateway.config.cognition import Character
from gateway.config.seed_file import SeedFile
from gateway.features.teams.requests import SeatRequest
from gateway.runtime.context import TurnContext


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    """Tells a seed that launches teams whom it may seat."""
    settings = ctx.seed.settings.agencies
    if not (settings.launch and (settings.members or settings.personas)):
        return agent
    lines = [
        *(f"- agentKey: {key}" for key in settings.members),
        *(f"- personaId: {id}. {_description(ctx, id)}".strip() for id in settings.personas),
    ]

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return prompt.instruct(ctx.secrets.mask("\n".join(("In a team, you may also seat these:", *lines))))

    return agent.with_source(source)


def persona_of(ctx: TurnContext, seat: SeatRequest) -> Persona | None:
    """None if the seed may not seat the one that is named."""
    settings, project = ctx.seed.settings.agencies, ctx.project
    if seat.agent_key:
        return settings.members.get(seat.agent_key)
    if not seat.persona_id:
        return Persona(instructions=seat.instructions or "")
    if seat.persona_id not in settings.personas or not (seed := project.seeds.get(seat.persona_id)):
        return None
    return as_persona(seed.settings).model_copy(update={"model": seed.settings.model or project.settings.model})


def as_persona(seed: SeedFile) -> Persona:
    return Persona.model_construct(**{key: getattr(seed, key) for key in Persona.model_fields})


def system_text(persona: Persona, seat: SeatRequest) -> str:
    soul, character = persona.soul, Character.of(persona.personality, persona.soul)
    name = persona.name or (soul and soul.front.name)
    parts = (
        soul and soul.text,
        name and f"Your name is {name}.",
        persona.instructions,
        character.described and "\n".join(character.traits.guidance(character.band)),
        f"You are part of a team, in the role: {seat.role}.",
        seat.brief,
    )
    return "\n\n".join(part for part in parts if isinstance(part, str) and part)


def _description(ctx: TurnContext, id: str) -> str:
    seed = ctx.project.seeds.get(id)
    return (seed and seed.settings.description) or ""
