"""`posts`: what seeds made of their stimuli, how their feeds stand, and the proof of a post."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import typer

from gateway.config.project import Project
from gateway.core.clock import iso
from gateway.core.errors import ActionError, ConfigError
from gateway.features.proactive.posting.tables import Observation, PollState
from gateway.storage import project_data
from gateway.storage.audit.keys import KEY_FILE, OUTPUT_VARIABLE, VARIABLE
from gateway.storage.audit.query import Filter, entries
from seedgate.cli.common import AsJson, Config, load_project, open_store
from seedgate.cli.output import SECRETS, emit, emit_rows

app = typer.Typer()


@app.command("list")
def list_(
    seed: str | None = None,
    count: Annotated[int, typer.Option(min=1, max=100_000)] = 20,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """List the latest stimuli, each with its urge and what came of it. A draft's id is its post's too.

    Example: seedgate posts list --seed news --count 50
    """
    project = load_project(config)
    only = {"seed": project.seed(seed).id} if seed else {}
    with open_store(project) as store:
        found = store.read_now(lambda tx: tx.find(Observation, "-at", count, **only))
    rows = (
        {"at": iso(row.at), "seed": row.seed, "kind": row.kind, "urge": round(row.urge, 3)}
        | {"outcome": row.outcome, "id": row.turn}
        for row in found
    )
    emit_rows(rows, as_json, ("at", "seed", "kind", "urge", "outcome", "id"), "No seed has had a stimulus lately.")


@app.command()
def feeds(config: Config = None, as_json: AsJson = False) -> None:
    """List the feeds, each with its last poll, its next, and what is wrong with it.

    Example: seedgate posts feeds --json
    """
    from gateway.features.proactive.posting import poll_state

    project = load_project(config)
    with open_store(project) as store:
        stored = {(row.seed, row.key): row for row in store.read_now(lambda tx: tx.find(PollState))}
    rows = (
        {"seed": key[0], "feed": SECRETS.mask(feed.label), **_standing(stored.get(key))}
        for key, feed in poll_state.feeds(project).items()
    )
    emit_rows(rows, as_json, ("seed", "feed", "polled", "next", "failures", "error"), "No seed has a feed.")


@app.command()
def show(id: str, config: Config = None, as_json: AsJson = False) -> None:
    """Print a post's text and its manifest.

    Example: seedgate posts show k3v9x2m7q4t8c5bn --json > post.json
    """
    post = _recorded(load_project(config), id)
    emit(post, as_json, json.dumps(post, indent=2, ensure_ascii=False))


@app.command()
def verify(
    post: Annotated[str, typer.Argument(help="A post's id, or a file that `posts show` wrote.")],
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Check that this gateway signed a post's manifest for that very text. Exit 1 means that it did not.

    Example: seedgate posts verify post.json
    """
    from gateway.features.proactive.posting.publisher import is_valid

    project = load_project(config)
    found = _recorded(project, post) if post.isalnum() and not os.path.lexists(post) else _saved(Path(post))
    valid = is_valid(found["manifest"], found["content"], _output_secret(project))
    verdict = "is valid for this text." if valid else "is NOT valid: it or the text has changed, or the key is another."
    emit({"valid": valid}, as_json, f"The manifest {verdict}")
    if not valid:
        raise typer.Exit(1)


def _output_secret(project: Project) -> str:
    """Asking for a key that is missing would generate one, and no post was signed with that."""
    if not (project.variables.keys() & {VARIABLE, OUTPUT_VARIABLE} or (project.settings.data_dir / KEY_FILE).exists()):
        raise ConfigError(f"There is no key to verify with. Run this where the gateway runs, or set {OUTPUT_VARIABLE}.")
    return project_data.keys_of(project, writes=False).output_secret


def _standing(row: PollState | None) -> dict[str, object]:
    if not row:
        return {"polled": None, "next": None, "failures": 0, "error": None}
    polled = row.polled_at and iso(row.polled_at)
    return {"polled": polled, "next": iso(row.due_at), "failures": row.failures, "error": row.error}


def _recorded(project: Project, id: str) -> dict[str, Any]:
    with open_store(project) as store:
        posts = (entry for entry in entries(store, Filter(action="post")) if isinstance(entry["details"], dict))
        entry = next(
            (each for each in posts if each["details"].get("turn") == id and each["details"].get("manifest")), None
        )
    if not entry:
        raise ActionError(f"There is no autonomous post `{id}`. `seedgate posts list` shows the ids.")
    if not entry["text"]:
        raise ActionError(f"The text of the post `{id}` has been erased. Only a saved copy can be verified.")
    return {"content": json.loads(entry["text"])["content"], "manifest": entry["details"]["manifest"]}


def _saved(file: Path) -> dict[str, Any]:
    try:
        post = json.loads(file.read_bytes())
    except OSError as error:
        raise ConfigError(f"{file} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError):
        post = None
    if not (isinstance(post, dict) and isinstance(post.get("content"), str) and isinstance(post.get("manifest"), dict)):
        raise ConfigError(f"{file} is not a post. Write one with `seedgate posts show ID --json`.")
    return post
