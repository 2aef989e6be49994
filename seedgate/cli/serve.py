"""`run`."""

import asyncio
import contextlib
import logging
import os
import resource
import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gateway.config.project import Project
from gateway.core.jobs import run_in_own_loop
from gateway.pipeline.inbound import pairing
from seedgate import startup
from seedgate.cli.common import DEFAULT_CONFIG, Config, clock, load_project, misnamed_config, misplaced_config
from seedgate.cli.output import SECRETS, log_as_json, say
from seedgate.starter import load_bundled

log = logging.getLogger(__name__)

OPEN_FILES = 10_240  # the most that macOS allows
_PAIR = {"slack": "/seedgate pair", "matrix": "!pair"}


def run(config: Config = None) -> None:
    """Serve the seeds. With no gateway.yaml, serve the bundled ones.

    Example: seedgate run -c gateway.yaml
    """
    _allow_more_open_files()
    startup.tune_for_serving()
    load = loader(config)
    run_in_own_loop(_serve(load(), load))


def _allow_more_open_files() -> None:
    """Each conversation that waits on a model has a socket, and the usual limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, OPEN_FILES) if hard >= 0 else OPEN_FILES, hard))


def loader(config: Path | None) -> Callable[[], Project]:
    # Beside a misnamed file, the bundled seeds would take that project's tokens and answer in all of its rooms.
    if config or DEFAULT_CONFIG.exists() or misnamed_config():
        return partial(load_project, config, checks_models=True)
    advice = "`seedgate init` writes them out to edit."
    if elsewhere := misplaced_config():
        advice = f"Did you mean your own? {elsewhere}"
    log.info("There is no gateway.yaml here, so these are the bundled seeds. %s", advice)
    return load_bundled


def _how_to_pair(project: Project, code: str) -> str:
    used = {account.platform_name for account in project.accounts.values()}
    lines = [f"To become the owner, who approves requests, send the bot:  /pair {code}"]
    lines += [f"On {name.title()}, that is:  {command} {code}" for name, command in _PAIR.items() if name in used]
    return "\n".join(lines) + "\n"


async def _serve(project: Project, load: Callable[[], Project]) -> None:
    loop, stop, http = asyncio.get_running_loop(), asyncio.Event(), project.settings.http
    with startup.gc_paused():  # imported here, so that a fault in the files is reported at once
        from gateway.app.service import Service, open_runtime
        from gateway.llm.client.warm_up import warm_up_litellm

        if http:
            from gateway.app.console.server import serving, take_port

    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the files are being read anyway
    os.environ.update(project.variables)  # litellm and tools look there for their keys
    if project.settings.telemetry.logs == "json":
        log_as_json()
    for warning in project.warnings:
        log.warning("%s", warning)
    async with contextlib.AsyncExitStack() as stack:
        port = stack.enter_context(take_port(http)) if http else None
        with startup.gc_paused():
            runtime = await stack.enter_async_context(open_runtime(project, SECRETS, clock()))
            await warm_up_litellm()
        service = Service(runtime, load)
        loop.add_signal_handler(signal.SIGHUP, service.reloader.asked.set)
        for ending in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(ending, stop.set)
        code = await runtime.store.write(pairing.issue_code, project)
        await stack.enter_async_context(service.running())
        link = await stack.enter_async_context(serving(service, http, port)) if http and port else None
        log.info("Serving %s.", ", ".join(project.seeds))
        if link:
            say(f"\nOpen the console:  {link}\n")  # not through the log, which would mask the token
        if code:
            say(_how_to_pair(project, code))
        await stop.wait()
        log.info("Stopping.")
