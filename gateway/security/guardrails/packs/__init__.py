"""The guardrails that a seed can list by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from gateway.security.guardrails.interface import Guardrail
from gateway.security.guardrails.packs.code_safety import CodeSafety, CodeSafetyOptions
from gateway.security.guardrails.packs.grounding import Grounding, GroundingOptions
from gateway.security.guardrails.packs.redaction import Redaction, RedactionOptions
from gateway.security.guardrails.packs.topicality import Topicality, TopicalityOptions
from gateway.security.guardrails.verdicts import Ask

_Options = TypeVar("_Options", bound=BaseModel)


@dataclass(frozen=True)
class Pack(Generic[_Options]):
    """A built-in guardrail. `build` takes an instance of `options`, and the model to consult if the pack needs one."""

    options: type[_Options]
    build: Callable[[_Options, Ask], Guardrail]


PACKS: Mapping[str, Pack[Any]] = {
    Redaction.name: Pack(RedactionOptions, lambda options, _: Redaction(options)),
    CodeSafety.name: Pack(CodeSafetyOptions, lambda options, _: CodeSafety(options)),
    Topicality.name: Pack(TopicalityOptions, Topicality),
    Grounding.name: Pack(GroundingOptions, Grounding),
}
