"""`pause` and `resume`."""

from gateway.core.clock import Clock
from gateway.core.people import OPERATOR
from gateway.features.registry import hooks
from gateway.storage import project_data
from gateway.storage.queue import pauses
from seedgate.cli.common import AsJson, Config, load_project, open_store
from seedgate.cli.output import emit


def pause(seed: str, config: Config = None, as_json: AsJson = False) -> None:
    """Stop a seed at once, in every process. Its messages are kept until it is resumed.

    Example: seedgate pause support
    """
    project = load_project(config)
    id = project.seed(seed).id
    with project_data.opened(project, Clock(), writes=True) as data:  # a pause has to outlast even a first start
        changed = data.store.write_now(pauses.pause, id, OPERATOR.id)
    text = f"`{id}` {'is now' if changed else 'was already'} paused. `seedgate resume {id}` resumes it."
    emit({"seed": id, "paused": True, "changed": changed}, as_json, text)


def resume(seed: str, config: Config = None, as_json: AsJson = False) -> None:
    """Let a paused seed go on, starting with what it was sent meanwhile.

    Example: seedgate resume support
    """
    project = load_project(config)
    with open_store(project, writes=True) as store:
        freed = store.write_now(pauses.resume, seed, OPERATOR.id, hooks(lambda feature: feature.on_resume))
    if freed is None:
        project.seed(seed)  # only now, since a removed seed can be resumed too
    text = f"`{seed}` was not paused." if freed is None else f"`{seed}` is resumed. Turns that were held: {freed}."
    emit({"seed": seed, "paused": False, "changed": freed is not None, "turns": freed or 0}, as_json, text)
