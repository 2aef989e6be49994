"""Slack, over Socket Mode or HTTP."""

from typing import Any, Literal, Self

from pydantic import Field, SecretStr, model_validator

from channels.contract import Adapter
from channels.platforms import AccountSettings, Platform


class SlackSettings(AccountSettings):
    token: SecretStr
    """The bot token, `xoxb-…`."""
    app_token: SecretStr | None = None
    """The app-level token, `xapp-…`, which `socket` needs."""
    delivery: Literal["socket", "webhook"] = "socket"
    """How events arrive."""
    signing_secret: SecretStr | None = None
    """The app's signing secret, which `webhook` needs."""
    api_url: str = Field("https://slack.com/api/", pattern=r"^https?://\S+$")
    """The Web API's address."""

    @model_validator(mode="after")
    def _has_the_secret_of_its_delivery(self) -> Self:
        if self.delivery == "socket":
            if not _filled(self.app_token):
                raise ValueError("add app_token, an app-level token (xapp-…) with the scope connections:write")
            if self.signing_secret is not None:
                raise ValueError("signing_secret is only for webhooks: remove it, or add `delivery: webhook`")
        elif not _filled(self.signing_secret):
            raise ValueError("`delivery: webhook` needs signing_secret, from the app's Basic Information page")
        elif self.app_token is not None:
            raise ValueError("app_token is only for Socket Mode: remove it, or remove `delivery: webhook`")
        return self

    @model_validator(mode="after")
    def _has_each_token_in_its_place(self) -> Self:
        if self.token.get_secret_value().startswith("xapp-"):
            raise ValueError("token is an app-level token (xapp-…), which belongs in app_token. The bot's starts xoxb-")
        if self.app_token and self.app_token.get_secret_value().startswith("xoxb-"):
            raise ValueError("app_token is a bot token (xoxb-…), which belongs in token. The app's starts xapp-")
        return self

    @property
    def needs_http(self) -> bool:
        return self.delivery == "webhook"


def _filled(secret: SecretStr | None) -> bool:
    return bool(secret and secret.get_secret_value().strip())


def _connect(settings: SlackSettings, webhook_url: str | None) -> Adapter[Any]:
    """Slack takes the webhook's address from the app's manifest, so there is nothing to register."""
    from channels.slack.adapter import SlackAdapter

    return SlackAdapter(settings)


PLATFORM = Platform(
    settings=SlackSettings,
    connect=_connect,
    id_pattern=r"(?:[BCDGSUW][A-Z0-9]+|\d+\.\d+)",
    id_help="Slack's ids look like C012AB3CD for a channel and U012AB3CD for a person; `/seedgate whoami` shows both",
    has_roles=True,
    environment={"token": "SLACK_BOT_TOKEN", "app_token": "SLACK_APP_TOKEN"},
)
