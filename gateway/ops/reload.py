"""Applies edited settings to a running gateway. A faulty edit is reported, and the old settings keep serving."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gateway.agent.skills.skill import skill_files
from gateway.config.project import Project
from gateway.core.errors import ActionError, ConfigError
from gateway.features.handoff import state as handoffs
from gateway.hitl.alerts import alert
from gateway.llm.media import speech
from gateway.ops.health.models import CHOSEN_NOTE, forget_changed
from gateway.runtime.runtime import Runtime
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Level
from gateway.storage.db.transaction import Tx
from gateway.storage.telemetry.health import SETTINGS, Condition

log = logging.getLogger(__name__)

CHECK_EVERY = 1.0
AT_START_ONLY = ("accounts", "chroma", "database", "data_dir", "http", "telemetry")
DIGEST_NOTE = "config digest"


class _Stamp(NamedTuple):
    saved_at: int
    size: int


def note_config(tx: Tx, project: Project) -> None:
    if tx.recall(DIGEST_NOTE) != project.digest:
        tx.remember(DIGEST_NOTE, project.digest)
        record(tx, "config.changed", None, None, digest=project.digest, seeds=sorted(project.seeds))
        handoffs.follow_settings(tx, project)


async def prepare_models(runtime: Runtime, project: Project) -> None:
    """So that a wrong name or a download shows now, and not in somebody's turn."""
    for seed in project.seeds.values():
        for model in dict.fromkeys((seed.settings.model or project.settings.model, *seed.settings.chat_models)):
            ready = await runtime.models.get(model)
            if not model:
                runtime.store.write_later(Tx.remember, CHOSEN_NOTE, ready.name)
        if seed.settings.voice:
            await speech.prepare(seed.settings.voice)


class Reloader:
    def __init__(self, runtime: Runtime, load: Callable[[], Project]) -> None:
        self._runtime, self._load = runtime, load
        self._first, self._as_read = runtime.project, _stamps(runtime.project.read_once)
        # A start can take minutes, and what was saved meanwhile has not been seen.
        stamps, read_at = self._current_stamps().items(), runtime.project.read_at
        self._seen = {file: stamp for file, stamp in stamps if not (stamp and stamp.saved_at > read_at)}
        self._reported = ""
        self.asked = asyncio.Event()

    async def check(self) -> None:
        """Reload if asked to, or if a file has been saved."""
        stamps = self._current_stamps()
        if stamps == self._seen and not self.asked.is_set():
            return
        if self.asked.is_set():
            self._reported = ""
        self.asked.clear()
        self._seen = stamps
        try:
            problem, fix = await self._apply(await asyncio.to_thread(self._load)), ""
        except (ConfigError, ActionError) as error:
            problem = f"The edited settings have faults, so the old ones keep serving:\n{error}"
            fix = "`seedgate check` shows each fault. The settings are read again when they are saved."
        if problem:
            self._runtime.health.report(SETTINGS, self._first.path.name, Condition(Level.WARNING, problem, fix))
        else:
            self._runtime.health.forget(SETTINGS, self._first.path.name)
        if problem and problem != self._reported:
            await self._runtime.store.write_until_stored(
                alert, self._runtime.project, self._runtime.secrets.mask(problem)
            )
        self._reported = problem

    def _current_stamps(self) -> dict[Path, _Stamp | None]:
        return _stamps([*self._runtime.project.watched, *self._as_read])

    async def _apply(self, edited: Project) -> str:
        """Returns what to tell operators, if part of the edit has to wait for a restart."""
        runtime, first = self._runtime, self._first
        runtime.secrets.add(edited.secrets)
        await prepare_models(runtime, edited)
        kept = {key: getattr(first.settings, key) for key in AT_START_ONLY}
        if first.settings.http:  # who may do what takes effect at once, above all when it is taken away
            rights = {key: getattr(edited.settings.http, key, ()) for key in ("admins", "auditors")}
            kept["http"] = first.settings.http.model_copy(update=rights)
        applied = replace(edited, settings=edited.settings.model_copy(update=kept), accounts=first.accounts)
        before, runtime.project = runtime.project, applied.with_remote_tools(runtime.project.code.remote)
        forget_changed(runtime, before)
        for callback in runtime.on_reload:
            callback()
        await runtime.store.write_until_stored(note_config, runtime.project)
        log.info("The settings are reloaded.")
        for warning in edited.warnings:
            log.warning("%s", warning)

        self._as_read = _stamps(edited.read_once) | self._as_read  # the edit may have added a module
        waiting = [f"`{key}`" for key in AT_START_ONLY if getattr(edited.settings, key) != kept[key]]
        waiting += [path.name for path, stamp in self._as_read.items() if stamp != _stamp(path)]
        return f"Restart the gateway to apply the change to {', '.join(waiting)}." if waiting else ""


def _stamps(paths: Sequence[Path]) -> dict[Path, _Stamp | None]:
    """A folder's stamp covers its files, since a new one that is faulty is not watched by itself."""
    return {file: _stamp(file) for path in paths for file in (_files_in(path) if path.is_dir() else [path])}


def _files_in(folder: Path) -> list[Path]:
    """Seeds, the parts of a soul, and skills."""
    return [*folder.glob("[!.]*.[yY]*[lL]"), *folder.glob("[!.]*.[mM][dD]"), *skill_files(folder)]


def _stamp(file: Path) -> _Stamp | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return _Stamp(status.st_mtime_ns, status.st_size)
