"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.core.clock import Clock
from gateway.ops.restore.replace import restore as restore_data
from gateway.storage import project_data
from seedgate.cli.common import AsJson, Config, load_project
from seedgate.cli.output import emit


def backup(
    file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")],
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Copy all data into one file. The gateway may be running.

    Example: seedgate backup monday.backup
    """
    manifest = project_data.back_up(load_project(config), file, Clock().now())
    text = f"Wrote {file}. Keep it private: it holds people's messages, and the signing key if Seedgate generated it."
    emit({"file": str(file), "bytes": file.stat().st_size, **manifest.model_dump()}, as_json, text)


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `seedgate backup`.")],
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Replace all data with a backup, and cancel what was open in it.

    Example: seedgate restore monday.backup
    """
    done = restore_data(load_project(config), file, Clock().now())
    cancelled, replaced = vars(done.cancelled), done.replaced and str(done.replaced)
    lines = [f"Restored the backup of {done.taken_at}."]
    if counts := ", ".join(f"{what}: {count}" for what, count in cancelled.items() if count):
        lines.append(f"Cancelled what was open in it ({counts}).")
    if replaced:
        lines.append(f"The data that it replaced is in {replaced}.")
    emit({"taken_at": done.taken_at, "cancelled": cancelled, "replaced": replaced}, as_json, "\n".join(lines))
