"""`import`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.ops.importer.convert import convert
from seedgate.cli.common import DEFAULT_CONFIG, AsJson, Config
from seedgate.cli.output import emit


def import_(
    path: Annotated[Path, typer.Argument(help="An agent.config.json, a preset or a template, or its folder.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The seed to write. It must be new.")],
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Turn a Wunderland agent into a seed, and list what could not be carried over.

    Example: seedgate import agent.config.json --output seeds/sam.yaml
    """
    draft = convert(path, output, config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None))
    left = [omission._asdict() for omission in draft.omissions]
    listed = [f"  {key}: {reason}" for key, reason in draft.omissions]
    lines = [f"Wrote {output}.", *draft.remarks, "Not carried over:" if left else "All of it is carried over.", *listed]
    emit(
        {"seed": output.stem, "file": str(output), "left_out": left, "remarks": draft.remarks},
        as_json,
        "\n".join(lines),
    )
