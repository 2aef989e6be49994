"""aiogram's errors, as `channels.failures`."""

from aiogram import exceptions
from aiohttp import ClientResponseError

from channels.failures import ChannelError, Moved, Refused, Unauthorized, Unavailable

WRONG_TOKEN = "Telegram does not accept the bot token: copy it again from @BotFather (/mybots, API Token) into `token`"
CONFLICT = (
    "another program takes this bot's updates, by polling or with a webhook: "
    "stop it, or give each program a bot of its own"
)


class BadRequest(Refused):
    """A 400 from Telegram. Telegram objects to what was asked, so a simpler request may still go through."""

    def mentions(self, *phrases: str) -> bool:
        # The Bot API has no error codes finer than 400.
        return any(phrase in str(self).lower() for phrase in phrases)


def translate(error: Exception, secret: str) -> ChannelError:
    """`secret` is taken out of the text, because every request's address holds it."""
    detail = error.message if isinstance(error, exceptions.TelegramAPIError) else f"{type(error).__name__}: {error}"
    detail = str(detail).replace(secret, "…")
    match error:
        case exceptions.TelegramUnauthorizedError() | exceptions.TelegramNotFound():
            return Unauthorized(WRONG_TOKEN)
        case exceptions.TelegramMigrateToChat():
            return Moved(str(error.migrate_to_chat_id))
        case exceptions.TelegramRetryAfter():
            return Unavailable(f"Telegram asks for a pause of {error.retry_after} s", error.retry_after)
        case exceptions.TelegramConflictError():
            return Unavailable(CONFLICT)
        case exceptions.TelegramBadRequest():
            return BadRequest(f"Telegram refused the request: {detail}")
        case exceptions.TelegramForbiddenError() | exceptions.TelegramEntityTooLarge():
            return Refused(f"Telegram refused the request: {detail}")
        case ClientResponseError(status=403 | 404):
            return Refused("Telegram no longer has the file")
        case exceptions.ClientDecodeError():
            return Unavailable("the answer was not one of Telegram's: if this lasts, check `api_url` and any proxy")
        case _:
            return Unavailable(f"Telegram is not answering: {detail}")
