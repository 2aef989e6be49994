"""Cognition's part in `/status` and `/new`."""

from channels.markdown.literal import escape
from gateway.config.project import Project, Seed
from gateway.features.cognition import learning, mood
from gateway.features.cognition.tone import has_tone
from gateway.storage.db.tables.cognition import Adaptation, Imprint, MoodRow, Rapport
from gateway.storage.db.transaction import Tx


def status(tx: Tx, project: Project, seed: Seed, conversation: str) -> list[str]:
    lines = []
    if has_tone(seed):
        feeling, manner = mood.current(tx, seed, conversation), mood.manner(tx, seed, conversation)
        axes = ", ".join(f"{axis} {value:.2f}" for axis, value in feeling.pad._asdict().items())
        lines.append(f"Mood: {feeling.label} ({axes}). Tone: {escape(manner)}.")
    if seed.settings.learning.mode != "off":
        manifest = learning.manifest(seed, project.variables)
        live = ", ".join(loop.replace("_", " ") for loop, is_live in manifest.loops.items() if is_live)
        forced = ", as the environment demands" if manifest.forced_by else ""
        lines.append(f"Learning: {manifest.mode}{forced}. Live: {live or 'nothing'}.")
    return lines


def reset(tx: Tx, conversation: str) -> None:
    for table in (MoodRow, Rapport, Imprint, Adaptation):
        tx.delete(table, conversation=conversation)
