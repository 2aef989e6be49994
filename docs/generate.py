"""Writes the reference pages and the JSON Schemas from the code. `make docs` runs it."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import typer
from pydantic import BaseModel, BeforeValidator, JsonValue, SecretStr
from pydantic.fields import FieldInfo

from channels import platforms
from gateway.config.descriptions import description
from gateway.config.gateway_file import GatewayFile
from gateway.config.json_schema import FILES, flattened, schema_text, shorthands
from gateway.config.seed_file import SeedFile
from gateway.core.addresses import Address
from gateway.core.clock import UNITS, parse_duration
from gateway.core.settings import AnyCase
from gateway.features.registry import FEATURES
from gateway.pipeline.inbound.commands import DESCRIPTIONS
from gateway.security.guardrails.packs import PACKS
from seedgate.cli.registry import COMMANDS, load

ROOT = Path(__file__).parent.parent
NOTE = "<!-- Written by `make docs`. Edit the docstrings in the code, or docs/generate.py. -->"

SETTINGS = """# Configuration reference

This page lists every setting. [Configuring a project](../guides/configuration.md) explains how the files are read.

```yaml
# gateway.yaml
model: openai/gpt-5.4-mini
http: {port: 8400}
```

Below, that last key is `port` under `http`. `NAME` stands for a name that you choose. A key marked ★ can be written
in place of its whole mapping, as the model's `name` is above."""

COMMAND_LINE = """# Commands

This page lists the commands for the terminal and for chat. A first session looks like this:

```sh
seedgate init my-team && cd my-team
seedgate doctor
seedgate run
```

## In the terminal

`-c FILE` names the gateway's file, and `--json` prints one JSON value, except for `run` and `chat`. Commands work
beside a running gateway. `seedgate COMMAND --help` explains each option and gives an example."""

IN_CHAT = """## In chat

On Slack, write `/seedgate new` for `/new`. On Matrix, write `!new`. No command waits in the queue or calls a model."""

MENTIONS = """A mention of the bot followed by `new` or `stop` does the same as the command, and also works in
Slack's threads. With `leave`, the seed stops following a thread until it is mentioned again."""

GUIDES = {
    "approvals": ("reviewers", "rules"),
    "built-in-tools": ("tools",),
    "configuration": ("channels", "tenants"),
    "console": ("http",),
    "discovery": ("discovery",),
    "files-and-voice": ("voice",),
    "forged-tools": ("emergent",),
    "guardrails": ("security",),
    "handoff": ("handoff",),
    "memory": ("memory", "knowledge"),
    "models": ("model", "models", "budget", "strangers"),
    "observability": ("telemetry",),
    "personality": ("personality", "cognition", "learning"),
    "posting": ("posting",),
    "schedules": ("schedules", "webhooks"),
    "teams": ("agencies",),
}
SCALARS: dict[object, str] = {
    **dict.fromkeys((int, float, Decimal), "number"),
    **dict.fromkeys((Any, JsonValue), "any"),
    bool: "switch",
    SecretStr: "secret",
    Path: "path",
    Address: "address",
}


class Row(NamedTuple):
    key: str
    type: str
    default: str
    meaning: str


class Settings:
    """The tables of settings. A model's keys are listed where it first appears, and linked to from then on."""

    def __init__(self) -> None:
        self._links: dict[type, str] = {}
        self._headings: list[str] = []

    def file(self, title: str, model: type[BaseModel]) -> Iterator[str]:
        """A table of the file's own keys, and then one for each key that holds others."""
        rows, sections = [], []
        for name in model.model_fields:
            repeats = self._headings.count(name)
            anchor = f"{name}-{repeats}" if repeats else name
            row, *inner = self._rows(model, name, "", anchor)
            if inner:
                self._headings.append(name)
                guide = [f"See [the guide](../guides/{page}.md)." for page, keys in GUIDES.items() if name in keys]
                relative = [each._replace(key=each.key.removeprefix(f"{name}.")) for each in inner]
                sections += [f"### `{name}`", *guide, _settings_table(relative)]
                row = row._replace(type=f"[{row.type}](#{anchor})")
            rows.append(row)
        yield from (f"## {title}", _settings_table(rows), *sections)

    def kinds(self, title: str, models: Mapping[str, type[BaseModel]]) -> Iterator[str]:
        """One table for a choice of models, such as the platforms."""
        keys = [(kind, model, name) for kind, model in sorted(models.items()) for name in model.model_fields]
        rows = [row for kind, model, name in keys for row in self._rows(model, name, f"{kind}: ", "")]
        yield from (f"## {title}", _settings_table(rows))

    def _rows(self, model: type[BaseModel], name: str, prefix: str, anchor: str) -> Iterator[Row]:
        field = model.model_fields[name]
        key, annotation = prefix + (field.alias or name), field.rebuild_annotation()
        if not (meaning := description(model, name)):
            raise LookupError(f"{model.__name__}.{name} has no description. Put a docstring under the field")
        star = " ★" if getattr(model, "bare", None) == name else ""
        kind = self._type(annotation)
        yield Row(key + star, kind, _default(field, kind), meaning)
        for inner, path in _models_in(annotation, key):
            listed = next((each for each in inner.__mro__ if each in self._links), BaseModel)
            if new := [each for each in inner.model_fields if each not in listed.model_fields]:
                self._links[inner] = f"[`{key.rpartition('.')[2]}`](#{anchor})"
            for each in new:
                yield from self._rows(inner, each, f"{path}.", anchor)

    def _type(self, annotation: Any) -> str:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self._annotated(arguments[0], list(flattened(arguments[1:])))
        if origin in (Union, UnionType):
            return _either(*(self._type(each) for each in arguments if each is not NoneType))
        if origin is Literal:
            return _either(*(f"`{each}`" for each in arguments))
        if origin is tuple:
            item = self._type(arguments[0])
            return "list" if item in ("text", "mapping", "any") else f"list: {item}"
        if origin in (dict, Mapping):
            return "mapping"
        if _is_model(annotation):
            return next((f"as {self._links[each]}" for each in annotation.__mro__ if each in self._links), "mapping")
        return SCALARS.get(annotation, "text")

    def _annotated(self, inner: object, notes: list[Any]) -> str:
        readers = [note.func for note in notes if isinstance(note, BeforeValidator) and note is not AnyCase]
        if parse_duration in readers:
            return "duration"
        low, high = ([getattr(note, key) for note in notes if hasattr(note, key)] for key in ("ge", "le"))
        shown = f"{low[0]}–{high[0]}" if low and high else self._type(inner)
        return _either(shown, *(f"`{word}`" for reader in readers for word in shorthands(reader)))


def _is_model(annotation: object) -> bool:
    return isinstance(annotation, type) and not get_origin(annotation) and issubclass(annotation, BaseModel)


def _models_in(annotation: Any, path: str) -> Iterator[tuple[type[BaseModel], str]]:
    if _is_model(annotation):
        yield annotation, path
    for argument in get_args(annotation):
        yield from _models_in(argument, f"{path}.NAME" if get_origin(annotation) in (dict, Mapping) else path)


def _either(*types: str) -> str:
    return ", ".join(dict.fromkeys(each for several in types for each in several.split(", ") if each))


def _default(field: FieldInfo, kind: str) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True, validated_data={})
    if isinstance(value, BaseModel):  # such as `discovery: auto`, which sets one key
        value = next(iter(value.model_dump(exclude_unset=True).values()), None)
    if value in (None, (), {}):
        return ""
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if kind.startswith("duration"):
        unit = next(unit for unit in "hms" if value % UNITS[unit] == 0)
        return f"`{value // UNITS[unit]:g}{unit}`"
    return f"`{', '.join(value) if isinstance(value, tuple) else value}`"


def _settings_table(rows: list[Row]) -> str:
    """Keys that differ only in name, as vendors do, share a row."""
    shared: dict[tuple[str, ...], list[str]] = {}
    for key, *rest in rows:
        shared.setdefault((key.rpartition(".")[0], key.rpartition(": ")[0], *rest), []).append(key)
    spelt = ((re.sub(r"[\w.]+(?![\w.:])", r"`\g<0>`", ", ".join(keys)), *rest[2:]) for rest, keys in shared.items())
    return _table(("Key", "Type", "Default", "Meaning"), *spelt)


def _table(head: tuple[str, ...], *rows: tuple[str, ...]) -> str:
    lines = (head, ("---",) * len(head), *rows)
    return "\n".join("|" + "|".join(cell.replace("|", r"\|") for cell in line) + "|" for line in lines)


def settings_page() -> Iterator[str]:
    settings = Settings()
    accounts = {name: found.settings for name in platforms.names() if (found := platforms.find(name))}
    yield SETTINGS
    yield from settings.file("gateway.yaml", GatewayFile)
    yield from settings.kinds("Accounts", accounts)
    yield from settings.file("A seed", SeedFile)
    yield from settings.kinds("Guardrail packs", {name: pack.options for name, pack in PACKS.items()})


def _usage(parameter: Any, context: typer.Context) -> str:
    """From its line in `--help`, such as `-o, --output <path>` or `kind <gateway|seed>`."""
    shown = parameter.get_help_record(context)[0]
    choices = re.search(r"<(.*\|.*)>", shown)
    usage = choices[1] if choices else parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "option":
        names = parameter.secondary_opts if parameter.default is True else parameter.opts  # as in --no-text
        usage = max(names, key=len) + ("" if parameter.is_flag else f" {usage}")
    return usage if parameter.required else f"[{usage}]"


def _commands() -> Iterator[tuple[str, str]]:
    for group in COMMANDS:
        for name, command in getattr(load(group), "commands", {"": load(group)}).items():
            own = [each for each in command.params if not {"--config", "--json"} & set(each.opts)]
            words = (group, name, *(_usage(each, typer.Context(command)) for each in own))
            yield f"`{' '.join(filter(None, words))}`", " ".join(command.help.split("\n\n")[0].split())


def commands_page() -> Iterator[str]:
    of_features = {name: command.description for each in FEATURES for name, command in each.commands.items()}
    in_chat = DESCRIPTIONS | of_features | {"pair CODE": "Become the owner of a project that has no `reviewers`"}
    yield from (COMMAND_LINE, _table(("Command", "What it does"), *_commands()), IN_CHAT)
    yield _table(("Command", "What it does"), *((f"`/{name}`", f"{text}.") for name, text in in_chat.items()))
    yield MENTIONS


def generated() -> dict[str, str]:
    """The text of each file, by its path."""
    pages = {"configuration": settings_page(), "commands": commands_page()}
    written = {f"docs/reference/{name}.md": "\n\n".join((*parts, NOTE)) + "\n" for name, parts in pages.items()}
    return written | {f"schemas/{kind}.schema.json": schema_text(kind) for kind in FILES}


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text, encoding="utf-8")
