"""`schema`."""

from enum import StrEnum
from typing import Annotated

import typer

from gateway.config.json_schema import schema_text
from seedgate.cli.common import AsJson


class Kind(StrEnum):
    GATEWAY = "gateway"
    SEED = "seed"


def schema(kind: Annotated[Kind, typer.Argument(help="Which file.")], as_json: AsJson = False) -> None:
    """Print the JSON Schema of gateway.yaml or of a seed, for an editor. It is JSON with or without --json.

    Example: seedgate schema seed > schemas/seed.schema.json
    """
    print(schema_text(kind), end="")
