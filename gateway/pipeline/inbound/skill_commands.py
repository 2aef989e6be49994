"""A skill's command is a message to the seed, and takes the same way as any other."""

import functools

from channels.events import Command, Message
from gateway.agent.skills.skill import cut
from gateway.config.project import Project, Seed
from gateway.core.clock import utc

LONGEST_DESCRIPTION = 100


def of_seed(seed: Seed) -> dict[str, str]:
    """Each command with its description."""
    skills = seed.skills.commands.items()
    return {command: cut(skill.description or skill.name, LONGEST_DESCRIPTION) for command, skill in skills}


@functools.lru_cache(maxsize=32)  # an adapter may ask at every message
def of_account(project: Project, account: str) -> dict[str, str]:
    """The bot's menu. Whoever can see the bot can read it, so it does not say what a seed's skills do."""
    seeds = dict.fromkeys(seed for address, (seed, _) in project.bindings.items() if address.account == account)
    return {command: "A skill. See help for what it does" for seed in seeds for command in seed.skills.commands}


def as_message(command: Command, now: float) -> Message:
    text = f"/{command.name} {command.text}".strip()
    return Message(command.id, command.place, command.author, text, utc(now), mentions_me=True)


def named_in(message: Message, seed: Seed) -> str | None:
    """The command that a person's message starts with. So it also works after a mention, as in a Slack thread."""
    word = next(iter(message.text[:100].split()), "").lower().replace("_", "-")
    theirs = not (message.author.bot or message.forwarded)
    return word[1:] if theirs and word.startswith("/") and word[1:] in seed.skills.commands else None
