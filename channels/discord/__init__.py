"""Discord: the settings of an account. discord.py is imported only when one connects."""

from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr, ValidationInfo, field_validator

from channels.contract import Adapter
from channels.platforms import AccountSettings, Platform


class DiscordSettings(AccountSettings):
    """The settings of a Discord account."""

    token: SecretStr
    """The bot's token."""
    api_url: str = "https://discord.com/api/v10"
    """The REST API's address."""
    gateway_url: str | None = None
    """The websocket's address. Unset, the API is asked."""

    @field_validator("api_url", "gateway_url")
    @classmethod
    def _check_address(cls, url: str | None, field: ValidationInfo) -> str | None:
        scheme = "http" if field.field_name == "api_url" else "ws"
        if url is not None and not (urlsplit(url).scheme in (scheme, f"{scheme}s") and urlsplit(url).hostname):
            raise ValueError(f"must be an address that starts with {scheme}s:// or {scheme}://")
        return url


def _connect(settings: DiscordSettings, webhook_url: str | None) -> Adapter[Any]:
    from channels.discord.adapter import DiscordAdapter

    return DiscordAdapter(settings)


PLATFORM = Platform(
    settings=DiscordSettings,
    connect=_connect,
    id_pattern=r"[0-9]{1,20}",
    id_help="turn on Settings > Advanced > Developer Mode, then right-click a channel, person or role and copy its ID",
    has_roles=True,
    environment={"token": "DISCORD_BOT_TOKEN"},
)
