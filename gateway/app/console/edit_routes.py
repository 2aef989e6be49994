"""The address of the Edit form. It acts through the card's own button, so the same people may use it."""

import json

from aiohttp import web
from pydantic import BaseModel

from channels.events import Notice, Place, Prompt
from channels.markdown.parse import parse
from channels.markdown.plain import plain
from gateway.app.console.access import Audience, open_to, visitor_of
from gateway.app.console.chat_client import ChatClient
from gateway.app.console.edit_form import fields_of, placed, read_form
from gateway.app.console.live import Streams
from gateway.app.console.params import read
from gateway.app.console.templating import draw
from gateway.config.project import INBOX
from gateway.core.tool.signature import BadArguments
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.edits import edited_arguments
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import Approval, Kind


class _Edit(BaseModel):
    """`value` is the button's. Without `typed`, which has the fields that were changed, it asks for the form."""

    value: str
    typed: dict[str, str] | None = None


class EditRoutes:
    def __init__(self, runtime: Runtime, streams: Streams) -> None:
        self._runtime, self._streams = runtime, streams

    def routes(self) -> list[web.AbstractRouteDef]:
        return open_to(Audience.SIGNED_IN, web.post("/edit", self._edit))

    async def _edit(self, request: web.Request) -> web.Response:
        """It answers with the `form`, with `faults` by field, with a `notice`, or with nothing."""
        edit, project = await read(_Edit, request), self._runtime.project
        if not (choice := Choice.parse(edit.value)) or choice.action != Action.EDIT:
            raise web.HTTPBadRequest(text="That is not an Edit button.")
        client = ChatClient(self._runtime, Place(INBOX.chat), visitor_of(request).actor)
        if not isinstance(answer := await client.press(edit.value), Prompt):
            return _told(answer)
        call = await self._runtime.store.read(lambda tx: tx.get(Approval, id=choice.approval, kind=Kind.CALL))
        if not call or not (tool := project.code.tools.get(call.tool or "")):
            return web.json_response({})

        seed = project.seeds.get(call.seed)
        bound = {*tool.bound, *(seed.settings.bind.get(tool.name, ()) if seed else ())}
        fields = fields_of(tool.signature.schema, call.arguments, bound)
        if edit.typed is None:
            return web.json_response({"form": draw("edit.html", tool=tool.name, fields=fields)})
        try:
            text = json.dumps(read_form(fields, edit.typed), ensure_ascii=False)
            await edited_arguments(tool, self._runtime.secrets.mask(text), call.arguments)
        except BadArguments as error:
            return web.json_response({"faults": placed(fields, error)})
        answer = await client.press(edit.value, text)
        self._streams.refresh()
        return _told(answer)


def _told(answer: object) -> web.Response:
    return web.json_response({"notice": plain(parse(answer.markdown))} if isinstance(answer, Notice) else {})
