"""Drafts the seed, tries it in the project, and writes what passes."""

import os
import tempfile
from pathlib import Path

from gateway.config.faults import Fault, Faults, Location
from gateway.config.inline import InlineConfig, is_seed_id
from gateway.config.source import Source
from gateway.core.errors import ActionError, ConfigError
from gateway.features.registry import load
from gateway.ops.importer import mapping
from gateway.ops.importer.draft import Draft
from gateway.ops.importer.source import Found, Original

SUFFIXES = (".yaml", ".yml")

_ADVICE = {
    ("id", "seedId"): "a seed's id is its file's name",
    ("channels", "suggestedChannels"): "add an account to gateway.yaml, and its addresses to the seed's `channels`",
    ("secrets",): "secrets are never copied. Put them in .env",
    ("rag",): "list the documents under `knowledge`",
    ("hitl", "stepUpAuth"): "approvals are set by the level, `rules`, and `reviewers` in gateway.yaml",
    ("pairing",): "who may talk is set by `allow` on a channel, and strangers ask the reviewers",
    ("storage",): "set `database` in gateway.yaml",
    ("auditLogging",): "the audit chain is always on, and `retention` in gateway.yaml limits how long text is kept",
}


def convert(path: Path, output: Path, config: Path | None) -> Draft:
    """The seed is checked against the project at `config`, or else against one with default settings."""
    _check_name(output)
    original, draft = Original(path), Draft()
    mapping.carry_over(original, draft)
    if config:
        _choose_reviewers(config, draft)
    while faults := _faults(draft, config):
        if () in faults or ("instructions",) in faults or not draft.take_back(faults):
            raise ConfigError(f"{original.path} cannot be made a seed: {'; '.join(faults.values())}")
    for key in original.untaken():
        advice = (text for sections, text in _ADVICE.items() if key.partition(".")[0] in sections)
        reason = next(advice, "no setting of a seed takes this")
        draft.omit(key, "its value is of the wrong type" if key in original.misshapen else reason)
    _write(output, draft.text())
    return draft


def _check_name(output: Path) -> None:
    if output.suffix.lower() not in SUFFIXES or not is_seed_id(output.stem) or output.name.startswith("."):
        raise ConfigError(f"`{output.name}` cannot be a seed's file. Write a name such as seeds/support.yaml.")
    for taken in filter(os.path.lexists, (output, *map(output.with_suffix, SUFFIXES))):
        raise ActionError(f"{taken} exists, and is left as it is. Choose another name, or remove it.")


def _choose_reviewers(config: Path, draft: Draft) -> None:
    faults: list[Fault] = []
    if (written := Source(config.absolute(), {}, faults).data) is None:
        raise Faults(faults)
    if isinstance(groups := written.get("reviewers"), dict) and len(groups) > 1:
        first = next(iter(groups))
        draft.put("reviewers", Found("reviewers", first))
        draft.remarks.append(f"Its reviewers are `{first}`, the first group in {config.name}. Change that if need be.")


def _faults(draft: Draft, config: Path | None) -> dict[Location, str]:
    """Those of this seed alone. The project may have others, such as having no seed yet."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, "seed-on-trial.yaml")
        trial.write_text(draft.text(), encoding="utf-8")
        given = InlineConfig(settings=None if config else {}, seed_files=[trial])
        try:
            load(config or Path(folder, "gateway.yaml"), given=given)
        except Faults as error:
            return {fault.location: fault.problem for fault in error.faults if fault.file == trial}
    return {}


def _write(output: Path, text: str) -> None:
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ActionError(f"{output} cannot be written: {error.strerror}.") from None
