"""The package format `agentos.emergent-tool.v1`: one forged tool, as YAML or JSON."""

import io
import json
import re
from pathlib import Path
from typing import NamedTuple, cast

import yaml
from pydantic import JsonValue
from yamlcore import CoreLoader

from gateway.core.clock import iso
from gateway.core.decoding import decode
from gateway.core.secrets import Secrets, storable
from gateway.core.tool.signature import BadArguments
from gateway.core.yaml_text import dump_yaml
from gateway.features.forge.definition import Compose, Definition, Redacted
from gateway.features.forge.records import Forged
from gateway.features.forge.references import needs_substitution

HEADER = {"schemaVersion": "agentos.emergent-tool.v1", "packageType": "emergent-tool"}
LARGEST_FILE = 1 << 20
MOST_CHARACTERS = 4 << 20
NO_SOURCE = "The source of this sandbox tool was not stored, so the package cannot be imported."
SUBSTITUTES = "The step `{}` has a reference inside a text or a list. AgentOS would send that as it is."
_DEFINING = ("name", "description", "inputSchema", "outputSchema", "testCases")
_ABOUT_STORAGE = ("sourcePersisted", "redactedAtRest")


class BadPackage(Exception):
    """An unusable package. The text ends the sentence "FILE cannot be imported: …"."""


class Imported(NamedTuple):
    definition: Definition
    origin: str


def warnings(definition: Definition) -> list[str]:
    if isinstance(definition.implementation, Redacted):
        return [NO_SOURCE]
    return [SUBSTITUTES.format(step.name) for step in definition.steps if needs_substitution(step.input_mapping)]


def package_of(tool: Forged, now: float) -> dict[str, JsonValue]:
    """`testCases` is our addition, so that an import can run them."""
    row, definition, written = tool.row, tool.definition, tool.definition.written()
    described: dict[str, JsonValue] = {
        "originalToolId": row.id,
        "originalTier": tool.scope,
        **{key: written[key] for key in ("name", "description", "inputSchema", "outputSchema")},
        "implementation": _implementation(definition),
        "createdBy": row.seed,
        "createdAt": iso(row.created_at),
        "source": row.origin + " Untrusted content may have shaped it." * tool.untrusted,
        "judgeVerdicts": list(row.verdicts),
        "usageStats": tool.usage,
    }
    portable = not isinstance(definition.implementation, Redacted)
    return {
        **HEADER,
        "exportedAt": iso(now),
        "portability": {"portable": portable, "warnings": list(warnings(definition))},
        "tool": described | ({"testCases": written["testCases"]} if definition.test_cases else {}),
    }


def _implementation(definition: Definition) -> JsonValue:
    code = definition.implementation
    if isinstance(code, Compose):
        return code.written()
    lost = isinstance(code, Redacted)
    facts: dict[str, JsonValue] = {
        "allowlist": list(code.allowlist),
        "sourcePersisted": not lost,
        "redactedAtRest": lost,
    }
    return {"mode": "sandbox", **facts} | ({} if isinstance(code, Redacted) else {"code": code.code})


def write_package(package: dict[str, JsonValue], as_json: bool) -> str:
    return json.dumps(package, indent=2, ensure_ascii=False) + "\n" if as_json else dump_yaml(package)


def read_package(path: Path, secrets: Secrets) -> Imported:
    package = _document(path)
    if not isinstance(package, dict):
        raise BadPackage("it is not a package of a forged tool")
    for key, wanted in HEADER.items():
        if package.get(key) != wanted:
            found = f"is `{str(package[key])[:60]}`" if key in package else "is missing"
            raise BadPackage(f"its `{key}` {found}, and must be `{wanted}`")
    tool = secrets.mask_all(package.get("tool"))
    if not (isinstance(tool, dict) and isinstance(implementation := tool.get("implementation"), dict)):
        raise BadPackage("it has no `tool.implementation`")
    code = implementation.get("code")
    if implementation.get("mode") == "sandbox" and not (isinstance(code, str) and code.strip()):
        raise BadPackage("it holds no source. Export it from a seed that has `emergent.persist_sandbox_source` on")
    given = {key: tool[key] for key in _DEFINING if key in tool}
    given["implementation"] = {key: value for key, value in implementation.items() if key not in _ABOUT_STORAGE}
    try:
        definition = Definition.read(given)
    except BadArguments as fault:
        raise BadPackage(f"under `tool`, {fault}") from None
    id, tier = (
        re.sub(r"[^\w.-]", "", str(tool.get(key, "unknown")))[:80] for key in ("originalToolId", "originalTier")
    )
    return Imported(definition, f"Imported from {id}, of the tier {tier}.")


def _document(path: Path) -> JsonValue:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
        if len(data) > LARGEST_FILE:
            raise BadPackage("it is larger than 1 MB")
        text = decode(data)
        # JavaScript's libraries write YAML 1.2, where `no`, `on` and times are text, and 1e3 is a number.
        plain = _as_json(json.loads(text) if text.lstrip().startswith("{") else yaml.load(text, CoreLoader))
    except OSError as error:
        raise BadPackage(f"it cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise BadPackage("it is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise BadPackage(f"it is not valid JSON: {error}") from None
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadPackage(f"it is not valid YAML{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, TypeError, OverflowError, RecursionError):
        raise BadPackage("it is too deeply nested, or holds something that is not JSON data") from None
    if storable(plain) != plain:
        raise BadPackage("it holds half of a Unicode character")
    return cast(JsonValue, json.loads(plain))


def _as_json(document: object) -> str:
    """Piece by piece, since aliases can multiply a small file without bound."""
    written = io.StringIO()
    for piece in json.JSONEncoder(ensure_ascii=False).iterencode(document):
        written.write(piece)
        if written.tell() > MOST_CHARACTERS:
            raise BadPackage("with its aliases written out, it is too large")
    return written.getvalue()
