"""Slack's deliveries over HTTP: events, interactions and the slash command all come to one address."""

import json
import logging
from collections.abc import Mapping

from slack_bolt.request.async_request import AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier

from channels.contract import WebhookAnswer
from channels.slack.inbound import MALFORMED
from channels.slack.socket_mode import Handler

log = logging.getLogger(__name__)


async def answer(
    verifier: SignatureVerifier, handle: Handler, headers: Mapping[str, str], body: bytes
) -> WebhookAnswer:
    if not verifier.is_valid_request(body, headers):
        return WebhookAnswer(401, "The signature is wrong, or more than five minutes old.")
    try:
        payload = AsyncBoltRequest(body=body.decode(), headers=dict(headers)).body
        if payload.get("type") == "url_verification":
            return WebhookAnswer(200, str(payload["challenge"]))
    except MALFORMED as error:
        log.warning("Skipped a delivery from Slack that could not be read: %s", type(error).__name__)
        return WebhookAnswer(400, "The body could not be read.")
    try:
        reply = await handle(payload)
    except Exception as error:
        log.warning("A delivery from Slack was not acknowledged: %r", error)
        return WebhookAnswer(503, "Not stored. Try again.")
    return WebhookAnswer(200, json.dumps(reply), "application/json") if reply else WebhookAnswer(200)
