"""Telegram, by long polling or a webhook."""

from typing import Any, Literal

from pydantic import Field, SecretStr

from channels.contract import Adapter
from channels.platforms import AccountSettings, Platform


class TelegramSettings(AccountSettings):
    token: SecretStr
    """The token from BotFather."""
    delivery: Literal["polling", "webhook"] = "polling"
    """How updates arrive."""
    api_url: str = Field("https://api.telegram.org", pattern=r"^https?://\S+$")
    """The Bot API's address."""

    @property
    def needs_http(self) -> bool:
        return self.delivery == "webhook"


def _connect(settings: TelegramSettings, webhook_url: str | None) -> Adapter[Any]:
    from channels.telegram.sdk import import_aiogram

    import_aiogram()
    from channels.telegram.adapter import TelegramAdapter

    return TelegramAdapter(settings, webhook_url)


PLATFORM = Platform(
    settings=TelegramSettings,
    connect=_connect,
    id_pattern=r"-?[0-9]+",
    id_help="Telegram's ids are numbers, such as -1001234567890 for a group and 501 for a person; /whoami shows both",
    environment={"token": "TELEGRAM_BOT_TOKEN"},
)
