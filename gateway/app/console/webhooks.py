"""POST /hooks/SEED/NAME. It is acknowledged only once its run is on disk."""

import asyncio

from aiohttp import web

from gateway.app.console.auth import has_bearer, is_signed
from gateway.core.decoding import decode
from gateway.features.proactive.schedules import webhooks
from gateway.runtime.runtime import Runtime

LARGEST_PAYLOAD = 256 * 1024
READ_WITHIN = 10
SIGNATURE = "X-Hub-Signature-256"
DELIVERY_IDS = ("X-GitHub-Delivery", "Idempotency-Key", "Webhook-Id", "X-Delivery-Id")


async def receive(runtime: Runtime, request: web.Request) -> web.Response:
    """An unknown hook is answered like a wrong secret, so that names cannot be guessed."""
    project, seed, headers = runtime.project, request.match_info["seed"], request.headers
    refused = web.HTTPUnauthorized(
        text=f"There is no such webhook, or the secret is wrong. Send it as a bearer token, or sign in {SIGNATURE}.\n"
    )
    if not (hook := webhooks.find(project, seed, request.match_info["name"])):
        raise refused
    secret = hook.secret.get_secret_value()
    has_token = has_bearer(request, secret)
    if not (has_token or SIGNATURE in headers):
        raise refused
    body = await _body(request)
    if not (has_token or is_signed(body, headers[SIGNATURE], secret)):
        raise refused

    id = next((headers[name] for name in DELIVERY_IDS if headers.get(name)), None)
    prompt, payload = map(runtime.secrets.mask, (hook.prompt, decode(body, errors="replace")))
    signed = None if has_token else body
    receipt = await runtime.store.write(webhooks.accept, project, seed, hook, prompt, payload, id, signed)
    if receipt == "too many":
        limit = f"This webhook takes {hook.max_per_minute} deliveries a minute.\n"
        raise web.HTTPTooManyRequests(text=limit, headers={"Retry-After": "60"})
    if receipt == "paused":
        full = f"The seed is paused, and has kept {hook.max_per_minute} deliveries, which is the most.\n"
        raise web.HTTPServiceUnavailable(text=full, headers={"Retry-After": "60"})
    return web.Response(status=202 if receipt == "accepted" else 200, text=f"{receipt}\n")


async def _body(request: web.Request) -> bytes:
    if (size := request.content_length or 0) > LARGEST_PAYLOAD:
        raise web.HTTPRequestEntityTooLarge(LARGEST_PAYLOAD, size)
    try:
        async with asyncio.timeout(READ_WITHIN):
            return await request.clone(client_max_size=LARGEST_PAYLOAD).read()
    except TimeoutError:
        raise web.HTTPRequestTimeout(text=f"Send the whole payload within {READ_WITHIN} seconds.\n") from None
