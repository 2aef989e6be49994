"""Reads a whole project, and raises one error that lists every fault."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gateway.agent.skills.eligibility import Machine
from gateway.config.accounts import Account, id_shapes, read_accounts
from gateway.config.built_ins import BuiltIn
from gateway.config.builtin_tools import SERVICES
from gateway.config.checks import Checker
from gateway.config.faults import Fault, Faults, shown
from gateway.config.gateway_file import GatewayFile, Tools
from gateway.config.inline import FILES, InlineConfig, is_seed_id
from gateway.config.modules import load_code
from gateway.config.project import Project, Seed, console_shape
from gateway.config.seed_file import SeedFile
from gateway.config.skills import broken_skills, load_skills
from gateway.config.source import Source
from gateway.config.variables import placeholder, read_environment
from gateway.core.addresses import CONSOLE
from gateway.core.names import Names, locate
from gateway.core.secrets import Secrets, passwords_in, secrets_in
from gateway.core.settings import nearest


def load(
    path: Path, built_ins: Sequence[BuiltIn] = (), env_file: Path | None = None, given: InlineConfig = FILES
) -> Project:
    """Touches no network. It does import the project's tool modules."""
    path, read_at = path.absolute(), time.time_ns()
    env_file = env_file or path.parent / ".env"
    faults: list[Fault] = []
    variables = read_environment(env_file if given.settings is None else None, faults)
    project = _assemble(given.source(path, variables, faults), given, built_ins, variables, faults)
    if faults or not project:
        secrets = Secrets(project.secrets if project else secrets_in(variables))
        raise Faults(fault.masked(secrets) for fault in faults)
    return replace(project, read_once=[*project.code.files, env_file], read_at=read_at)


def _assemble(
    source: Source, given: InlineConfig, built_ins: Sequence[BuiltIn], variables: Mapping[str, str], faults: list[Fault]
) -> Project | None:
    """Names are collected before anything is validated, so that a faulty entry can still be referred to."""
    if (written := source.data) is None:
        return None
    unread = _unread_sections(written)
    code = load_code(source, _texts(_section(written, "tools").get("modules")), given.code, plugins=not given.options)
    code.complete &= "tools" not in unread
    code.add_built_ins(built_ins)
    partitions = _skill_folders(source, _texts(written.get("skills")), unread)
    code.skills = load_skills(partitions, Machine(variables, written))
    listed = _texts(written.get("seeds") or "seeds") if "seeds" not in unread and given.seeds is None else []
    places = [locate(source.path.parent, name) for name in listed] + list(given.seed_files)
    seed_files = _seed_files(source, places)
    seed_sources = {id: Source(file, variables, faults, given.offline) for id, file in seed_files.items()}
    if given.seeds is not None:
        seed_sources = given.seed_sources(source, variables, faults)
    names = Names(
        folder=source.path.parent,
        accounts=id_shapes(_section(written, "accounts")) | {CONSOLE: console_shape(list(seed_sources))},
        people=list(_section(written, "people")),
        groups=list(_section(written, "reviewers")),
        tools=code.tools if code.complete else None,
        guardrails=code.guardrails,
        unread=unread,
        servers=list(_section(_section(written, "tools"), "mcp")),
        skills=code.skills,
        broken_skills=broken_skills(code.skills),
        built_ins=code.built_ins,
        keys=list(map(str, _section(_section(written, "http"), "keys"))),
        checks_models=given.checks_models,
    )
    settings = source.settings(GatewayFile, names) or GatewayFile()
    keys = {each.key: placeholder(each.key) for each in SERVICES.values() if each.key and given.offline}
    lacks = {name: each.lacks(settings, {**keys, **variables}) for name, each in code.built_ins.items() if each.lacks}
    code.lacking = {name: lack for name, lack in lacks.items() if lack}
    accounts = read_accounts(source, settings.accounts, names)
    seeds = {
        id: Seed.of(id, seed, code, list(names.groups))
        for id, file in seed_sources.items()
        if (seed := file.settings(SeedFile, replace(names, folder=file.path.parent), instructions="(missing)"))
    }
    project = Project(source.path, settings, accounts, seeds, code, names, variables)
    sources = [source, *seed_sources.values()]
    souls = [seed.settings.soul for seed in seeds.values() if seed.settings.soul]
    contents = [*(file.content for file in sources), *(soul.text.encode() for soul in souls)]
    contents += [repr(skill).encode() for skill in code.skills.values()]
    secrets = _secrets(settings, accounts, seeds) + secrets_in(variables)
    if expanded := [file.data for file in sources if b"${" in file.content]:  # a variable may name an approver
        contents.append(json.dumps(Secrets(secrets).mask_all(expanded), default=str).encode())
    return replace(
        project,
        secrets=secrets,
        watched=[
            *(file.path for file in sources),
            *places,
            *partitions,
            *(place for soul in souls for place in soul.places),
        ],
        digest=hashlib.sha256(b"\0".join(contents)).hexdigest(),
        warnings=Checker(project, source, seed_sources).check(),
    )


def _unread_sections(written: Mapping[str, Any]) -> set[str]:
    """Those that are misspelt or misshapen. That is one fault, and not one more wherever their names are used."""
    keys = GatewayFile.model_fields
    unread = {meant for key in written.keys() - keys if (meant := nearest(key, keys)) and meant not in written}
    sections = ("accounts", "people", "reviewers", "tools")
    unread |= {key for key in sections if not isinstance(written.get(key) or {}, dict)}
    tools = _section(written, "tools")
    modules = tools.get("modules") or []
    if tools.keys() - Tools.model_fields or _texts(modules) not in (modules, [modules]):
        unread.add("tools")
    return unread


def _section(written: Mapping[str, Any], key: str) -> dict[str, Any]:
    section = written.get(key)
    return section if isinstance(section, dict) else {}


def _texts(written: object) -> list[str]:
    return [item for item in (written if isinstance(written, list) else [written]) if isinstance(item, str)]


def _skill_folders(source: Source, listed: list[str], unread: set[str]) -> list[Path]:
    folders = [locate(source.path.parent, name) for name in listed]
    for index, folder in enumerate(folders):
        if not folder.is_dir():
            source.report(("skills", index), f"`{shown(folder)}` is not a folder. Name one, relative to this file")
            unread.add("skills")
    return folders


def _seed_files(source: Source, places: list[Path]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for index, place in enumerate(places):
        at = ("seeds", index)
        try:
            within = filter(_is_seed, place.iterdir()) if not place.is_file() else [place]
            found, lack = sorted(file for file in within if file != source.path), "holds no .yaml file"
        except OSError as error:
            found, lack = [], f"cannot be read: {error.strerror}"
        if not found:
            source.report(at, f"`{shown(place)}` {lack}. Name a seed's file or a folder of them, relative to this file")
        for file in found:
            if not is_seed_id(file.stem):
                source.report(at, f"`{file.name}` cannot be a seed's id. Rename it, with letters, digits, - and _")
            elif files.setdefault(file.stem, file) != file:
                source.report(at, f"`{shown(file)}` and `{shown(files[file.stem])}` are the same seed. Rename one")
    return files


def _is_seed(file: Path) -> bool:
    return file.suffix.lower() in (".yaml", ".yml") and not file.name.startswith((".", "~"))


def _secrets(settings: GatewayFile, accounts: Mapping[str, Account], seeds: Mapping[str, Seed]) -> list[str]:
    named = (settings.model, settings.embeddings, *(m for s in seeds.values() for m in s.settings.all_models))
    models = [model for model in named if model]
    keys = [settings.http and settings.http.token, *(model.api_key for model in models)]
    keys += [each.key for each in settings.http.keys.values()] if settings.http else []
    keys += [settings.http.login.client_secret] if settings.http and settings.http.login else []
    keys += [hook.secret for seed in seeds.values() for hook in seed.settings.webhooks]
    urls = [settings.database and settings.database.get_secret_value(), *(model.api_base for model in models)]
    urls += [feed.url for seed in seeds.values() if seed.settings.posting for feed in seed.settings.posting.feeds]
    urls += [settings.chroma and settings.chroma.get_secret_value(), settings.telemetry.traces]
    return [
        *(key.get_secret_value() for key in keys if key),
        *(password for url in urls if url for password in passwords_in(url)),
        *(secret for server in settings.tools.mcp.values() for secret in server.secrets),
        *settings.tools.vendors.secrets,
        *secrets_in({name: value for name, value in settings.tools.shell_env.items() if value}),
        *(secret for account in accounts.values() for secret in account.secrets),
    ]
