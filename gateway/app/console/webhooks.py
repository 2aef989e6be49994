"""POST /hooks/SEED/NAME. It is acknowledged only once its run is on disk."""

import contextlib
import logging
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from urllib.parse import unquote_to_bytes

from aiohttp import web

from channels.contract import Rate
from gateway.app.console.auth import READ_WITHIN, has_bearer, is_signed, read_body
from gateway.config.schedules import WebhookSettings
from gateway.core.decoding import decode
from gateway.features.proactive.schedules import webhooks
from gateway.hitl.alerts import alert
from gateway.runtime.outbox.rate_limit import RateLimiter
from gateway.runtime.runtime import Runtime, Services
from gateway.storage.db.database import StoreDown

log = logging.getLogger(__name__)

LARGEST_PAYLOAD = 256 * 1024
SIGNATURE = "X-Hub-Signature-256"
GITHUB_DELIVERY, GITHUB_EVENT = "X-GitHub-Delivery", "X-GitHub-Event"
DELIVERY_IDS = (GITHUB_DELIVERY, "Idempotency-Key", "Webhook-Id", "X-Delivery-Id")
ALERTS = Rate(10, 3600)  # for each webhook and cause, since anyone can send a delivery that is refused

_CAUSES = {
    401: "its signature does not match `secret`",
    408: f"it took over {READ_WITHIN} seconds to arrive",
    413: f"it is larger than {LARGEST_PAYLOAD // 1024} KB",
    429: "it was past `max_per_minute`",
    503: "the seed is paused, and has kept all that it will",
}
_FORM_FIELD = b"payload="


async def receive(runtime: Runtime, request: web.Request) -> web.Response:
    """An unknown hook is answered like a wrong secret, so that names cannot be guessed."""
    seed = request.match_info["seed"]
    if not (hook := webhooks.find(runtime.project, seed, request.match_info["name"])):
        raise _unauthorized()
    try:
        return await _accept(runtime, request, seed, hook)
    except (web.HTTPException, StoreDown) as refusal:
        if GITHUB_DELIVERY in request.headers:
            cause = "the database was down" if isinstance(refusal, StoreDown) else _CAUSES[refusal.status]
            runtime.spawn(_report(runtime, seed, hook.name, cause, request.headers))
        raise


async def _accept(runtime: Runtime, request: web.Request, seed: str, hook: WebhookSettings) -> web.Response:
    secret, headers = hook.secret.get_secret_value(), request.headers
    has_token = has_bearer(request, secret)
    if not (has_token or SIGNATURE in headers):
        raise _unauthorized()
    body = await read_body(request, LARGEST_PAYLOAD)
    if not (has_token or is_signed(body, headers[SIGNATURE], secret)):
        raise _unauthorized()
    if headers.get(GITHUB_EVENT) == "ping":
        return web.Response(text="pong\n")

    id = next((headers[name] for name in DELIVERY_IDS if headers.get(name)), None)
    prompt, payload = map(runtime.secrets.mask, (hook.prompt, _payload(request, body)))
    signed = None if has_token else body
    receipt = await runtime.store.write(webhooks.accept, runtime.project, seed, hook, prompt, payload, id, signed)
    if receipt == "too many":
        limit = f"This webhook takes {hook.max_per_minute} deliveries a minute.\n"
        raise web.HTTPTooManyRequests(text=limit, headers={"Retry-After": "60"})
    if receipt == "paused":
        full = f"The seed is paused, and has kept {hook.max_per_minute} deliveries, which is the most.\n"
        raise web.HTTPServiceUnavailable(text=full, headers={"Retry-After": "60"})
    return web.Response(status=202 if receipt == "accepted" else 200, text=f"{receipt}\n")


def _unauthorized() -> web.HTTPUnauthorized:
    return web.HTTPUnauthorized(
        text=f"There is no such webhook, or the secret is wrong. Send it as a bearer token, or sign in {SIGNATURE}.\n"
    )


def _payload(request: web.Request, body: bytes) -> str:
    """GitHub names the event only in a header, and by default sends its JSON as the one field of a form."""
    if request.content_type == "application/x-www-form-urlencoded" and body.startswith(_FORM_FIELD):
        body = unquote_to_bytes(body.removeprefix(_FORM_FIELD).replace(b"+", b" "))
    text = decode(body, errors="replace")
    return f"GitHub event: {event}\n{text}" if (event := _word(request.headers, GITHUB_EVENT)) else text


def _word(headers: Mapping[str, str], name: str) -> str:
    """No signature covers a header, so one that is more than a name or an id is left out."""
    value = headers.get(name, "")
    return value if re.fullmatch(r"[\w-]{1,64}", value, re.ASCII) else ""


async def _report(runtime: Runtime, seed: str, hook: str, cause: str, headers: Mapping[str, str]) -> None:
    which = " ".join(filter(None, (_word(headers, GITHUB_EVENT), "delivery", _word(headers, GITHUB_DELIVERY))))
    advice = "GitHub will not send it again unless you press Redeliver, under the webhook's Recent Deliveries."
    text = runtime.secrets.mask(f"The webhook {seed}/{hook} refused GitHub's {which}: {cause}. {advice}")
    limiter, now = (await runtime.resource(_alert_limiters))[seed, hook, cause], runtime.clock.monotonic()
    if limiter.free_at() > now:
        log.error("%s", text)
        return
    limiter.note(now)
    if limiter.free_at() > now:
        text += " For up to an hour, more like it are only logged."
    await runtime.store.write_until_stored(alert, runtime.project, text, seed)


@contextlib.asynccontextmanager
async def _alert_limiters(services: Services) -> AsyncIterator[defaultdict[tuple[str, ...], RateLimiter]]:
    yield defaultdict(lambda: RateLimiter(ALERTS))
