"""What a request asks for."""

from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, ValidationError

from gateway.app.console.access import visitor_of
from gateway.config.project import Project, Seed
from gateway.core.secrets import storable

M = TypeVar("M", bound=BaseModel)


def root_of(request: web.Request) -> str:
    """Links are relative, so the console works under whatever path a proxy gives it."""
    return "../" * (request.rel_url.raw_path.count("/") - 1) or "./"


async def read(shape: type[M], request: web.Request) -> M:
    """A field that a form left empty counts as not given."""
    try:
        if request.method == "POST":
            return shape.model_validate_json(await request.read())
        return shape.model_validate({name: storable(value) for name, value in request.query.items() if value})
    except ValidationError as error:
        fault = error.errors()[0]
        raise web.HTTPBadRequest(text=f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}") from None


def seed_of(request: web.Request, project: Project) -> Seed:
    """A seed that is closed to the visitor is answered like one that does not exist."""
    seeds = {id: seed for id, seed in project.seeds.items() if visitor_of(request).may_chat(id)}
    if not (seed := seeds.get(request.match_info["seed"])):
        raise web.HTTPNotFound(text=f"There is no such seed. There are: {', '.join(seeds) or 'none for you'}")
    return seed
