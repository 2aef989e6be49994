"""`backup`."""

import typer

app = typer.Typer()
