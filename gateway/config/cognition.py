"""A seed's `personality`, `soul`, `cognition` and `learning`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo, model_validator

from gateway.agent.personality.sentiment import Event, Sentiment
from gateway.agent.personality.soul import FrontMatter, Soul, read_soul
from gateway.agent.personality.traits import (
    AGENT_BAND,
    MIDDLING,
    PRESETS,
    SEED_BAND,
    Band,
    Traits,
    allowed_manners,
    default_manner,
    preset_name,
)
from gateway.config.memory import Memory
from gateway.core.names import Names, locate
from gateway.core.settings import Many, Name, OnOrOff, Settings, is_off, is_on, lower, suggest

Trait = Annotated[float, Field(ge=0, le=1)]
Mode = Literal["on", "frozen", "off"]


def _preset(written: str) -> str:
    if (name := preset_name(written)) not in PRESETS:
        raise ValueError(f"there is no preset `{written}`. {suggest(name, PRESETS, 'presets')}")
    return name


class Personality(Settings):
    bare = "preset"
    band: ClassVar[Band] = SEED_BAND
    unset: ClassVar[Traits] = Traits()

    preset: Annotated[str, AfterValidator(_preset)] | None = None
    """A named set of traits. A trait that is written wins over it."""
    honesty_humility: Trait | None = None
    """How sincere and modest it is."""
    emotionality: Trait | None = None
    """How much feeling it shows."""
    extraversion: Trait | None = None
    """How outgoing it is."""
    agreeableness: Trait | None = None
    """How accommodating it is."""
    conscientiousness: Trait | None = None
    """How thorough it is."""
    openness: Trait | None = None
    """How curious it is."""


class AgentPersonality(Personality):
    """The personality of a library agent. As the library's `agent()` reads the same keys."""

    band = AGENT_BAND
    unset = MIDDLING


def _soul(value: object, info: ValidationInfo) -> Soul:
    if not isinstance(value, str | Path):
        raise ValueError("write the path of one SOUL.md, or of its folder")
    return read_soul(locate(info.context.folder if isinstance(info.context, Names) else Path.cwd(), str(value)))


SoulFile = Annotated[Soul, PlainValidator(_soul)]


@dataclass(frozen=True)
class Character:
    """What `personality` and `soul` come to together. It is `described` if they name any trait or mood."""

    described: bool
    traits: Traits
    band: Band
    manner: str
    manners: tuple[str, ...]

    @classmethod
    def of(cls, personality: Personality | None, soul: Soul | None) -> Self:
        """A trait in the seed wins over its preset, and that over the soul's front matter."""
        written, front = personality or Personality(), soul.front if soul else FrontMatter()
        base = PRESETS[written.preset] if written.preset else written.unset._replace(**front.hexaco)
        traits = base._replace(**written.model_dump(exclude={"preset"}, exclude_none=True))
        manners, usual = front.allowed_moods or allowed_manners(traits), default_manner(traits)
        manner = front.default_mood or (usual if usual in manners else manners[0])
        described = bool(personality or front.hexaco or front.default_mood or front.allowed_moods)
        return cls(described, traits, written.band, manner, tuple(dict.fromkeys((*manners, manner))))


def _metaprompts(value: object) -> object:
    return () if is_off(value) else tuple(Event) if is_on(value) or lower(value) == "all" else value


def _metaprompt(value: object) -> Event:
    if (name := str(value).lower().removeprefix("gmi_")) not in tuple(Event):
        raise ValueError(f"there is no metaprompt `{value}`. {suggest(name, map(str, Event), 'metaprompts')}")
    return Event(name)


class Cognition(Settings):
    """A seed's `cognition` setting."""

    memory: bool = False
    """Stores each exchange."""
    mechanisms: bool = True
    """Whether `memory.mechanisms` apply."""
    sentiment: OnOrOff[Sentiment] = None
    """Scores the mood of each message."""
    metaprompts: Annotated[Many[Annotated[Event, PlainValidator(_metaprompt)]], BeforeValidator(_metaprompts)] = ()
    """The events that it reacts to. They need `sentiment`."""

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if self.metaprompts and not self.sentiment:
            raise ValueError("metaprompts answer the events that sentiment raises. Add `sentiment: true`")
        if self.mechanisms and "mechanisms" in self.model_fields_set and not self.memory:
            raise ValueError("the mechanisms work on stored exchanges. Add `memory: true` here")
        return self

    def completed(self, memory: Memory | None, unset: bool) -> Memory | None:
        """A seed's `memory`, with what this implies for it."""
        memory = Memory() if unset and self.memory else memory
        return memory.model_copy(update={"mechanisms": None}) if memory and not self.mechanisms else memory


def _profile(value: object) -> object:
    if isinstance(value, Mapping | Cognition):
        return value
    if lower(value) not in ("light", "full"):
        raise ValueError("write light, full, or `memory`, `mechanisms`, `sentiment` and `metaprompts` on lines below")
    return {"memory": True, "sentiment": True, "metaprompts": True} if lower(value) == "full" else {}


CognitionProfile = Annotated[Cognition, BeforeValidator(_profile)]


def _mode(value: object) -> object:
    return "on" if is_on(value) else "off" if is_off(value) else lower(value)


class Learning(Settings):
    mode: Annotated[Mode, BeforeValidator(_mode)] = "on"
    """`frozen` uses what was learned, and learns no more."""
    traits: bool = True
    """Whether it may adapt its own traits."""
    anonymous_user_ids: Many[Name] = ()
    """Users from whom it never learns."""


def _learning(value: object) -> object:
    if isinstance(value, Mapping | Learning):
        return value
    if _mode(value) not in ("on", "frozen", "off"):
        raise ValueError("write on, frozen or off")
    return {"mode": value}


LearningMode = Annotated[Learning, BeforeValidator(_learning)]
NO_LEARNING = Learning(mode="off")


def soul_warnings(soul: Soul | None) -> Iterator[str]:
    advice = {"agentId": "A seed's id is its file's name", "voice": "Set `voice.speak` in the seed"}
    known = [field.alias or name for name, field in FrontMatter.model_fields.items()]
    for key in (soul and soul.front.model_extra) or ():
        yield f"`{key}` in the front matter is not applied. {advice.get(key) or suggest(key, known, 'keys there')}"
