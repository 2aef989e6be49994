"""What `check`, `doctor` and the console say about a seed's documents."""

from typing import NamedTuple

from sqlalchemy import func, select
from sqlmodel import col

from channels.findings import Finding
from gateway.config.project import Project
from gateway.features.knowledge import files
from gateway.features.knowledge.indexing import collection, complaint
from gateway.features.knowledge.tables import Document, Passage
from gateway.storage.db.transaction import Tx

MOST_NAMED = 10


class Indexed(NamedTuple):
    """What is in one seed's index. `problems` has each file that is skipped, or read only in part or in doubt."""

    documents: list[Document]
    passages: int
    problems: list[str]

    @property
    def summary(self) -> str:
        skipped = sum(not document.digest for document in self.documents)
        return (
            f"files indexed: {len(self.documents) - skipped:,}, passages: {self.passages:,}, files skipped: {skipped:,}"
        )


def indexed(tx: Tx, seed: str) -> Indexed:
    documents = list(tx.find(Document, "file", seed=seed))
    (passages,) = tx.values(select(func.count()).where(col(Passage.collection) == collection(seed)))
    return Indexed(
        documents, passages, [complaint(row.file, row.digest, row.problem) for row in documents if row.problem]
    )


def findings(index: Indexed) -> list[Finding]:
    if not index.documents:
        return [Finding("ok", "nothing is indexed yet. `seedgate run` does that, and `seedgate check` tries the files")]
    warnings = index.problems[:MOST_NAMED]
    if more := len(index.problems) - len(warnings):
        warnings.append(f"`seedgate check` names {more:,} more files")
    return [Finding("ok", index.summary), *(Finding("warning", each) for each in warnings)]


async def problems(project: Project) -> list[str]:
    """Opens every file as indexing would, and stores nothing. One that several seeds share is opened once."""
    found: dict[str, files.Found] = {}
    lines = []
    for seed in project.seeds.values():
        own = files.find(seed.settings.knowledge, project.path.parent.resolve())
        found = own | found | {name: file for name, file in own.items() if file.problem}
        for source in seed.settings.knowledge:
            if not any(file.path.is_relative_to(source.path) for file in own.values()):
                lines.append(f"{source.path} is in the knowledge of {seed.id}, but holds no files")
    async for name, reading in files.read(found, {}, mask=str):
        if reading.problem:
            lines.append(complaint(name, reading.digest, reading.problem))
    return sorted(lines)
