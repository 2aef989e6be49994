"""A seed's `security`: a level, and what it changes about that level."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, PlainValidator, ValidationInfo

from gateway.core.names import Names
from gateway.core.settings import Many, OnOrOff, Settings, suggest
from gateway.security.guard.levels import LEVELS, Level, LevelName, Permissions, Triggers
from gateway.security.guardrails.custom_patterns import CustomPattern

M = TypeVar("M", bound=BaseModel)

DEFAULT_THRESHOLD = 0.7


class ClassifierSettings(Settings):
    bare = "threshold"

    threshold: Annotated[float, Field(gt=0, le=1)] | None = None
    """The risk at which a message is flagged."""
    patterns: Many[CustomPattern] = ()
    """Patterns of your own."""


@dataclass(frozen=True)
class ListedGuardrail:
    """A pack with its options, or one from the project's modules, which has none."""

    name: str
    options: BaseModel | None = None


def _guardrail(value: object, info: ValidationInfo) -> ListedGuardrail:
    from gateway.security.guardrails.packs import PACKS  # few seeds list any

    options = dict(value) if isinstance(value, Mapping) else {"name": value}
    name = str(options.pop("name", ""))
    own = info.context.guardrails if isinstance(info.context, Names) else ()
    if name in own:
        if options:
            raise ValueError(f"`{name}` takes its options in Python, where it is made. Write its name alone")
        return ListedGuardrail(name)
    if not (pack := PACKS.get(name.lower())):
        raise ValueError(f"there is no guardrail `{name}`. {suggest(name, [*PACKS, *own], 'guardrails')}")
    for key in options.keys() - pack.options.model_fields.keys():
        raise ValueError(f"`{name}` has no option `{key}`. {suggest(key, pack.options.model_fields, 'options')}")
    return ListedGuardrail(name.lower(), pack.options.model_validate(options))


class Security(Settings):
    bare = "level"

    level: LevelName = "balanced"
    """Sets the default tier, and the defaults of the other keys here."""
    classifier: OnOrOff[ClassifierSettings] = None
    """Screens messages for prompt injection."""
    auditor: bool | None = None
    """Has a model read each reply before it is shown."""
    guardrails: Many[Annotated[ListedGuardrail, PlainValidator(_guardrail)]] = ()
    """Packs with their options, or your own guardrails by name."""
    triggers: Triggers = Triggers()
    """What makes a call wait for approval despite its rule."""
    permissions: Permissions = Permissions()
    """What its tools may do. The defaults shown are those of `balanced`."""

    @property
    def resolved(self) -> Level:
        level = LEVELS[self.level]
        threshold = level.classifier
        if "classifier" in self.model_fields_set:
            threshold = (self.classifier.threshold or threshold or DEFAULT_THRESHOLD) if self.classifier else None
        return replace(
            level,
            classifier=threshold,
            auditor=level.auditor if self.auditor is None else self.auditor,
            triggers=_overlaid(level.triggers, self.triggers),
            permissions=_overlaid(level.permissions, self.permissions),
        )


def _overlaid(base: M, written: M) -> M:
    return base.model_copy(update={key: getattr(written, key) for key in written.model_fields_set})
