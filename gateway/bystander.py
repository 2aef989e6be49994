"""A runtime beside the gateway's own: it takes no lock, and connects no account."""

import contextlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from gateway import storage
from gateway.assembly import assembled
from gateway.basics.clock import Clock
from gateway.basics.secrets import Secrets
from gateway.config.project import Project
from gateway.models.pool import ModelPool
from gateway.runtime import Runtime


@contextlib.asynccontextmanager
async def open_bystander(
    project: Project, secrets: Secrets, clock: Clock, models: ModelPool | None = None
) -> AsyncIterator[Runtime]:
    """Its `folder` is a scratch one, since the files in `data_dir` belong to the running gateway."""
    secrets.add(project.secrets)
    with storage.opened(project, clock, writes=True) as data, tempfile.TemporaryDirectory() as scratch:
        async with assembled(project, data, secrets, clock, Path(scratch), models=models) as runtime:
            yield runtime
