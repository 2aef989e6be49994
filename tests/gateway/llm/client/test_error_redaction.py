import json

import pytest

from gateway.llm.client.failures import redact_request, texts_in
from tests.fakes.model.validation import error


@pytest.mark.parametrize("quoted", [repr, json.dumps, lambda text: repr(json.dumps(text))])
@pytest.mark.parametrize("text", ["hunter2", "Zoë is\nill again today", "我的密码是鹈鹕"])
def test_an_echo_is_cut_out_however_it_is_escaped(text, quoted):
    messages = [{"role": "user", "content": [{"type": "text", "text": text}]}, {"content": "It is not a user"}]
    left = redact_request(f"This user is not valid: {quoted(text)}", texts_in(messages))
    assert left.translate(dict.fromkeys(b"'\"")) == "This user is not valid: …"


async def test_the_log_keeps_a_refusal_each_time_but_not_the_message_that_it_quotes(site, caplog):
    async def refuse(request):
        raise error(400, f"This is no valid input: {request.last_user!r}")

    desk, site.model._decide = await site.desk("telegram"), refuse
    await site.start()
    for _ in range(2):
        await site.ask(desk.room, "ana", text="my pelican is ill")
        await desk.room.expect("no valid input")
    assert caplog.text.count("This is no valid input") == 2 and "pelican" not in caplog.text
