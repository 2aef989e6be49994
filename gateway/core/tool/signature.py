"""A function's parameters as a JSON Schema, and JSON as that function's arguments."""

import copy
import inspect
import json
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import Annotated, Any, Self, get_args, get_type_hints

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from gateway.core.tool.numbers import flags_taken_for_numbers, out_of_range

Arguments = dict[str, JsonValue]


class BadArguments(Exception):
    """Invalid arguments. Each of its `args` is a fault, which says what to correct, to a model or to a reviewer."""

    def __str__(self) -> str:
        return "; ".join(self.args)


def _worded(faults: Iterable[tuple[Iterable[object], str]]) -> list[str]:
    """The first few, each as `path: problem`. No value is quoted, since one may be private."""
    return [": ".join(filter(None, (".".join(map(str, path))[:100], problem))) for path, problem in islice(faults, 10)]


def _faults(error: ValidationError) -> list[str]:
    return _worded((fault["loc"], fault["msg"]) for fault in error.errors())


def faults_in(error: ValidationError) -> str:
    return "; ".join(_faults(error))


def refuse_any(faults: Iterable[tuple[Iterable[object], str]]) -> None:
    """Each is the path of a value, and what is wrong with it."""
    if worded := _worded(faults):
        raise BadArguments(*worded)


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Signature:
    """A function's parameters as a schema.

    A parameter of the type `hidden` (or `context`, with no type) is left out of the schema, for the caller.
    """

    def __init__(self, function: Callable[..., Any], hidden: type) -> None:
        doc = docstring_parser.parse(inspect.getdoc(function) or "")
        notes = {param.arg_name: param.description for param in doc.params}
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        self.hidden_parameter: str | None = None
        self.takes_subclass = False
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"the parameter `{parameter}` cannot be passed by name")
            hint = hints.get(name, Any)
            inherits = hidden in getattr(hint, "__bases__", ())
            if inherits or hint is hidden or hidden in get_args(hint) or (name == "context" and name not in hints):
                self.hidden_parameter, self.takes_subclass = name, inherits
                continue
            # The real name is an alias, because a model's own attributes take names such as `json` and `copy`.
            field = Field(alias=name, description=notes[name]) if notes.get(name) else Field(alias=name)
            annotated = Annotated[hint | None if parameter.default is None else hint, field]  # type: ignore[valid-type]
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[f"field_{len(fields)}"] = (annotated, default)

        self._fields = fields
        self.description = (doc.description or "").strip()
        # An author hears of a bad annotation at once. Every command loads the built-in tools, and most use none.
        if not str(getattr(function, "__module__", "")).startswith("gateway."):
            _ = self.schema

    @cached_property
    def _model(self) -> type[BaseModel]:
        config = ConfigDict(extra="forbid", allow_inf_nan=False, validate_default=True)
        return create_model("Arguments", __config__=config, **self._fields)

    @cached_property
    def schema(self) -> dict[str, Any]:
        schema = self._model.model_json_schema(schema_generator=_WithoutTitles)
        del schema["title"]
        return schema

    @property
    def names(self) -> list[str]:
        return list(self.schema.get("properties", ()))

    def without(self, names: Collection[str]) -> Self:
        """A copy whose schema leaves these arguments out. It is only for showing."""
        shown = copy.copy(self)
        properties = {name: shape for name, shape in self.schema.get("properties", {}).items() if name not in names}
        required = [name for name in self.schema.get("required", ()) if name not in names]
        shown.schema = self.schema | {"properties": properties, "required": required}
        return shown

    def shapes(self, name: str) -> list[dict[str, Any]]:
        """The schemas that one argument may fit. One that the function lacks is null."""
        schema = self.schema.get("properties", {}).get(name, {"type": "null"})
        definitions = {f"#/$defs/{key}": shape for key, shape in self.schema.get("$defs", {}).items()}
        return [definitions.get(shape.get("$ref"), shape) for shape in schema.get("anyOf", [schema])]

    def validate(self, given: Mapping[str, object]) -> Arguments:
        """The arguments as the guard judges them and a card shows them: coerced, with defaults filled in."""
        refuse_any(out_of_range(given))
        parsed = self._parse(given)
        arguments = parsed.model_dump(mode="json", by_alias=True, round_trip=True)
        refuse_any(flags_taken_for_numbers(given, arguments))
        if self._parse(arguments) != parsed:  # as with a SecretStr, or a validator that converts a unit
            raise BadArguments("they change when they are stored, so the tool would not get what the guard saw")
        return arguments

    async def check(self, given: Mapping[str, object]) -> Arguments:
        """`validate`, for the event loop. A signature that could take long does it elsewhere."""
        return self.validate(given)

    def keywords(self, arguments: Arguments) -> dict[str, Any]:
        """The arguments as the function takes them."""
        return dict(zip(self.names, dict(self._parse(arguments)).values(), strict=True))

    def call_with_some(
        self, function: Callable[..., object], arguments: Arguments, extras: Mapping[str, object]
    ) -> object:
        """Call a function that takes some of these arguments by name, or all of them as one dict.

        It also gets those `extras` that it names, unless an argument has the same name.
        """
        keywords, parameters = self.keywords(arguments), inspect.signature(function).parameters
        wanted = {name: value for name, value in extras.items() if name in parameters and name not in keywords}
        named = parameters.keys() - wanted.keys()
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            return function(**keywords, **wanted)
        if len(named) == 1 and not named & keywords.keys():
            return function(**dict.fromkeys(named, keywords), **wanted) if wanted else function(keywords)
        return function(**{name: value for name, value in keywords.items() if name in parameters}, **wanted)

    def _parse(self, given: Mapping[str, object]) -> BaseModel:
        try:
            return self._model.model_validate_json(json.dumps(given, allow_nan=False))
        except ValidationError as error:
            raise BadArguments(*_faults(error)) from None
        except Exception as error:  # not JSON, or the author's own validator raised
            raise BadArguments(f"{type(error).__name__}: {error}") from None
