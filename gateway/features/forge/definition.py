"""A forged tool as its author wrote it. In JSON its keys are AgentOS's."""

import hashlib
import json
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    Tag,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

from gateway.config.emergent import SandboxApi
from gateway.core.tool.signature import Arguments, BadArguments, faults_in
from gateway.features.forge.references import references

FORGE_TOOL = "forge_tool"
CATEGORY = "emergent"
MALFORMED = "malformed"
MOST_STEPS = 20
MOST_REFERENCES = 50
MOST_CASES = 10
LONGEST_CODE = 20_000
LONGEST_DESCRIPTION = 1000

ToolName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: object) -> object:
        """Models write null for what they mean to leave out."""
        return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value

    def written(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Step(_Part):
    name: Annotated[str, Field(max_length=100)] = ""
    tool: ToolName
    input_mapping: Arguments = Field(default={}, validation_alias=AliasChoices("inputMapping", "input"))

    @field_validator("tool")
    @classmethod
    def _does_not_forge(cls, tool: str) -> str:
        if tool == FORGE_TOOL:
            raise ValueError("a forged tool cannot forge others")
        return tool


class Compose(_Part):
    mode: Literal["compose"]
    steps: Annotated[tuple[Step, ...], Field(min_length=1, max_length=MOST_STEPS)]

    @field_validator("steps")
    @classmethod
    def _look_back_only(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        for index, step in enumerate(steps):
            if len(found := list(references(step.input_mapping))) > MOST_REFERENCES:
                raise ValueError(f"a step may hold up to {MOST_REFERENCES} references")
            if any(each["step"] and int(each["step"]) >= index for each in found):
                raise ValueError(f"step {index} refers to a step that has not run by then. They count from 0")
        return steps

    @field_validator("steps")
    @classmethod
    def _named_uniquely(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        named: dict[str, Step] = {}
        for step in steps:
            name = step.name or step.tool
            numbered = (f"{name[:90]}_{number}" for number in range(2, MOST_STEPS + 2))
            name = next(each for each in (name, *numbered) if each not in named)
            named[name] = step.model_copy(update={"name": name})
        return tuple(named.values())


class Redacted(_Part):
    """What stands for a sandbox tool's source wherever that may not be stored."""

    mode: Literal["sandbox"] = "sandbox"
    redacted: Literal[True] = True
    reason: Literal["sandbox-source-not-persisted"] = "sandbox-source-not-persisted"
    allowlist: tuple[SandboxApi, ...] = ()
    code_bytes: int
    code_hash: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]

    def with_code(self, code: str) -> "Sandbox":
        return Sandbox(mode="sandbox", code=code, allowlist=self.allowlist)


class Sandbox(_Part):
    mode: Literal["sandbox"]
    code: Annotated[str, Field(min_length=1, max_length=LONGEST_CODE)]
    allowlist: tuple[SandboxApi, ...] = ()

    def without_code(self) -> Redacted:
        code = self.code.encode()
        facts = {"allowlist": self.allowlist, "codeBytes": len(code), "codeHash": hashlib.sha256(code).hexdigest()}
        return Redacted.model_validate(facts)


def _kind(value: object) -> str | None:
    given = vars(value) if isinstance(value, _Part) else value
    if not isinstance(given, dict):
        return None
    return "redacted" if given.get("redacted") else str(given.get("mode"))


Implementation = Annotated[
    Annotated[Compose, Tag("compose")] | Annotated[Sandbox, Tag("sandbox")] | Annotated[Redacted, Tag("redacted")],
    Discriminator(_kind, custom_error_type="mode", custom_error_message="give an object with mode compose or sandbox"),
]


class Case(_Part):
    input: Arguments = {}
    expected_output: JsonValue = None


class Definition(_Part):
    name: ToolName
    description: Annotated[str, Field(max_length=LONGEST_DESCRIPTION)] = ""
    input_schema: dict[str, JsonValue] = {"type": "object"}
    output_schema: dict[str, JsonValue] = {}
    implementation: Implementation
    test_cases: Annotated[tuple[Case, ...], Field(max_length=MOST_CASES)] = ()

    @classmethod
    def read(cls, given: Mapping[str, object]) -> Self:
        """Raises `BadArguments`, which quotes no value, since one may be source."""
        try:
            return cls.model_validate_json(json.dumps(given, allow_nan=False))
        except ValidationError as error:
            raise BadArguments(faults_in(error)) from None
        except (ValueError, TypeError, RecursionError):
            raise BadArguments("they hold something that JSON cannot") from None

    def implemented_as(self, implementation: Compose | Sandbox | Redacted) -> Self:
        return self.model_copy(update={"implementation": implementation})

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.implementation.steps if isinstance(self.implementation, Compose) else ()

    @property
    def allowlist(self) -> tuple[SandboxApi, ...]:
        return () if isinstance(self.implementation, Compose) else self.implementation.allowlist

    @property
    def redacted(self) -> Self:
        code = self.implementation
        return self.implemented_as(code.without_code()) if isinstance(code, Sandbox) else self

    @property
    def digest(self) -> str:
        """The same with the source as with its hash."""
        return hashlib.sha256(json.dumps(self.redacted.written(), sort_keys=True).encode()).hexdigest()
