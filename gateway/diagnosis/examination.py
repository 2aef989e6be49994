"""All the checks of a project, at once."""

import contextlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from gateway import storage
from gateway.assembly import assembled, open_adapters
from gateway.basics.clock import Clock
from gateway.basics.secrets import Secrets
from gateway.config.project import Project
from gateway.diagnosis.accounts import examine_account
from gateway.diagnosis.checks import Examiner, Outcome, together
from gateway.diagnosis.database import examine_database
from gateway.diagnosis.models import embedding_seeds, examine_embeddings, examine_model, models_in_use
from gateway.diagnosis.servers import examine_chroma, examine_mcp
from gateway.models.sdk import litellm
from gateway.runtime import Runtime


async def examine(project: Project, secrets: Secrets, seconds: float) -> list[Outcome]:
    """`seconds` is the time that each check has."""
    secrets.add(project.secrets)
    examiner, models = Examiner(secrets, seconds), await models_in_use(project)
    if embedding_seeds(project) or not all(model.is_local for model in models):
        litellm()  # like the adapters' SDKs, it is imported before any check's time starts to run
    async with _scratch_runtime(project, secrets) as runtime:
        return await together(
            [
                examine_database(examiner, project),
                *(examine_account(examiner, project, name, adapter) for name, adapter in runtime.adapters.items()),
                *(examine_model(examiner, runtime, model, roles) for model, roles in models.items()),
                examine_embeddings(examiner, runtime),
                examine_chroma(examiner, runtime),
                examine_mcp(examiner, project),
            ]
        )


@contextlib.asynccontextmanager
async def _scratch_runtime(project: Project, secrets: Secrets) -> AsyncIterator[Runtime]:
    """Its data is in memory, so a database that is down hides no other fault. None of its adapters listens."""
    async with contextlib.AsyncExitStack() as stack:
        clock, folder = Clock(), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        data = storage.in_memory(project, clock)
        stack.callback(data.store.close)
        adapters = await stack.enter_async_context(open_adapters(project))
        yield await stack.enter_async_context(assembled(project, data, secrets, clock, folder, adapters=adapters))
