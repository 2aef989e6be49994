"""The keys of a seed."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, ValidatorFunctionWrapHandler, field_validator

from gateway.config.agencies import Agencies, AgenciesOrSwitch
from gateway.config.budgets import Budget
from gateway.config.cognition import (
    NO_LEARNING,
    Character,
    Cognition,
    CognitionProfile,
    LearningMode,
    Personality,
    SoulFile,
)
from gateway.config.discovery import AUTO, DiscoveryOrSwitch
from gateway.config.emergent import EmergentOrOff
from gateway.config.handoff import HandoffSettings
from gateway.config.memory import Knowledge, Memory, MemoryOrOff
from gateway.config.posting import PostingSettings
from gateway.config.schedules import ScheduleSettings, WebhookSettings
from gateway.config.security import Security
from gateway.config.skills import SkillPattern
from gateway.core.addresses import Address
from gateway.core.names import ChannelAddress, Destination, GroupName, PersonName, ToolPattern
from gateway.core.settings import AnyCase, Count, Duration, Many, OrOff, Settings, or_word
from gateway.core.tool.definition import BindSource, capability_name
from gateway.llm.client.settings import ModelSettings
from gateway.llm.media.settings import VoiceOrOff
from gateway.security.guard.rules import Rule

EVERYONE = "everyone"


class Binding(Settings):
    """A place where the seed answers. With no `allow`, who may talk depends on the address."""

    bare = "address"
    never_empty = ("allow",)

    address: ChannelAddress
    """The room, thread or direct messages."""
    allow: Many[Annotated[PersonName, or_word(EVERYONE)]] = ()
    """Who may talk to the seed there: people, roles or `everyone`."""
    respond: Annotated[Literal["follow", "mention", "always"], AnyCase] = "follow"
    """Which messages in a room it answers."""
    bots: bool = False
    """Whether it answers other bots."""

    @property
    def is_public(self) -> bool:
        return EVERYONE in self.allow


class Limits(Settings):
    max_steps: Count = 30
    """The most model calls."""
    tool_timeout: Duration = 30
    """How long each tool call may take."""


class Models(Settings):
    router: ModelSettings | None = None
    """Rates each request, and answers the simple ones."""
    auditor: ModelSettings | None = None
    """Checks replies. Unset, it is the seed's model."""
    judge: ModelSettings | None = None
    """Reviews forged tools. Unset, it is the seed's model."""
    fallback: Many[ModelSettings] = ()
    """Tried in order when a model is unavailable."""


class SeedFile(Settings):
    name: str | None = None
    """The name that people see. Unset, it is the seed's id."""
    description: str | None = None
    """What the seed is for, shown in `/help` and the console."""
    instructions: str
    """The system prompt."""
    suggestions: Many[str] = ()
    """Prompts that the console offers."""
    greeting: str | None = None
    """Its answer to `/start`."""
    wording: dict[str, str] = {}
    """Its own texts for notices, by key."""
    personality: Personality | None = None
    """A preset, or six traits."""
    soul: SoulFile | None = None
    """A SOUL.md or its folder."""
    model: ModelSettings | None = None
    """Its model. Unset, it is the gateway's."""
    models: Models = Models()
    """Models for other roles."""
    security: Security = Security()
    """A level, and any changes to it."""
    tools: Many[ToolPattern] = ()
    """The tools that it may call, by name or glob. A bare `*` leaves out built-in tools."""
    bind: dict[str, Annotated[dict[str, Annotated[BindSource, AnyCase]], Field(min_length=1)]] = {}
    """For each tool, the arguments that the gateway fills in."""
    capabilities: Many[Annotated[str, AfterValidator(capability_name)]] | None = None
    """If set, tools with any other capability are withheld."""
    skills: Many[SkillPattern] = ()
    """Its skills, by name or glob."""
    discovery: DiscoveryOrSwitch = AUTO
    """Sends the model only the tools that fit a request."""
    cognition: CognitionProfile = Cognition()
    """Its mood and memory of exchanges. The default is `light`."""
    learning: LearningMode = NO_LEARNING
    """Whether it adapts to each person."""
    memory: MemoryOrOff = Field(None, validate_default=True)
    """Long-term memory. Unset, it is on only with `cognition: full`."""
    knowledge: Knowledge = ()
    """Files and folders that it answers from."""
    emergent: EmergentOrOff = None
    """Lets it forge tools."""
    agencies: AgenciesOrSwitch = Agencies()
    """Lets it launch teams."""
    voice: VoiceOrOff = None
    """Lets it hear and send voice notes."""
    reviewers: GroupName | None = None
    """The group that decides its requests. It is required if there are several."""
    handoff: HandoffSettings | None = None
    """Lets it hand a conversation over to a person."""
    stream: bool = True
    """Shows an answer as it is written, unless a check could block it."""
    steering: bool = True
    """Lets the requester correct it during a turn."""
    limits: Limits = Limits()
    """Limits on one turn."""
    budget: Budget | None = None
    """Its own daily limits."""
    channels: Many[Binding] = ()
    """Where it answers."""
    read_from: Many[Destination] = ()
    """Rooms that it may read without answering there."""
    post_to: Many[Destination] = ()
    """Rooms that it may post to without answering there."""
    rules: Many[Rule] = ()
    """Which calls need approval. The first rule that matches wins."""
    schedules: Many[ScheduleSettings] = ()
    """Posts on a timetable."""
    webhooks: Many[WebhookSettings] = ()
    """Posts on a request from outside."""
    posting: OrOff[PostingSettings] = None
    """Posts of its own accord."""

    @field_validator("memory", mode="wrap")
    @classmethod
    def _as_cognition_implies(
        cls, value: object, read: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Memory | None:
        cognition: Cognition = info.data.get("cognition") or Cognition()
        return cognition.completed(read(value), unset=value is None)

    @property
    def character(self) -> Character:
        return Character.of(self.personality, self.soul)

    @property
    def places(self) -> set[Address]:
        """Wherever it answers or posts."""
        posters = (*self.schedules, *self.webhooks, self.posting)
        destinations = {address for poster in posters if poster for address in poster.to}
        return destinations | {binding.address for binding in self.channels}

    @property
    def chat_models(self) -> list[ModelSettings]:
        models = self.models
        judges = (models.auditor, models.judge, *(self.emergent.models if self.emergent else ()))
        return [each for each in (self.model, models.router, *judges, *models.fallback, *self.agencies.models) if each]

    @property
    def all_models(self) -> list[ModelSettings]:
        return [*self.chat_models, *(self.voice.models if self.voice else ())]
