"""What is in each seed's index. The database is only read."""

from functools import partial

from channels.findings import Finding
from gateway.config.project import Project
from gateway.core.threads import in_own_thread
from gateway.features.knowledge.indexing import collection
from gateway.features.knowledge.status import Indexed, findings, indexed
from gateway.ops.doctor.checks import CheckRunner, Outcome, together
from gateway.storage import project_data


async def examine_knowledge(examiner: CheckRunner, project: Project) -> list[Outcome]:
    seeds = (seed.id for seed in project.seeds.values() if seed.settings.knowledge)
    fix = "The database has to work first"
    return await together(
        examiner.run(collection(seed), in_own_thread(partial(_examine, project, seed)), fix) for seed in seeds
    )


def _examine(project: Project, seed: str) -> list[Finding]:
    return findings(project_data.peek(project, lambda tx: indexed(tx, seed)) or Indexed([], 0, []))
