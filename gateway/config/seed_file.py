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
    allow: Many[Annotated[PersonName, or_word(EVERYONE)]] = ()
    respond: Annotated[Literal["follow", "mention", "always"], AnyCase] = "follow"
    bots: bool = False

    @property
    def is_public(self) -> bool:
        return EVERYONE in self.allow


class Limits(Settings):
    max_steps: Count = 30
    tool_timeout: Duration = 30


class Models(Settings):
    router: ModelSettings | None = None
    auditor: ModelSettings | None = None
    judge: ModelSettings | None = None
    fallback: Many[ModelSettings] = ()


class SeedFile(Settings):
    name: str | None = None
    description: str | None = None
    instructions: str
    suggestions: Many[str] = ()
    greeting: str | None = None
    wording: dict[str, str] = {}
    personality: Personality | None = None
    soul: SoulFile | None = None
    model: ModelSettings | None = None
    models: Models = Models()
    security: Security = Security()
    tools: Many[ToolPattern] = ()
    bind: dict[str, Annotated[dict[str, Annotated[BindSource, AnyCase]], Field(min_length=1)]] = {}
    capabilities: Many[Annotated[str, AfterValidator(capability_name)]] | None = None
    skills: Many[SkillPattern] = ()
    discovery: DiscoveryOrSwitch = AUTO
    cognition: CognitionProfile = Cognition()
    learning: LearningMode = NO_LEARNING
    memory: MemoryOrOff = Field(None, validate_default=True)
    knowledge: Knowledge = ()
    emergent: EmergentOrOff = None
    agencies: AgenciesOrSwitch = Agencies()
    voice: VoiceOrOff = None
    reviewers: GroupName | None = None
    handoff: HandoffSettings | None = None
    stream: bool = True
    steering: bool = True
    limits: Limits = Limits()
    budget: Budget | None = None
    channels: Many[Binding] = ()
    read_from: Many[Destination] = ()
    post_to: Many[Destination] = ()
    rules: Many[Rule] = ()
    schedules: Many[ScheduleSettings] = ()
    webhooks: Many[WebhookSettings] = ()
    posting: OrOff[PostingSettings] = None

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
