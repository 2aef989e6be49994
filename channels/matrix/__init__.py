"""Matrix, through a homeserver's client API, with end-to-end encryption."""

from importlib.util import find_spec
from typing import Any, Self

from pydantic import Field, SecretStr, model_validator

from channels.contract import Adapter
from channels.platforms import AccountSettings, Platform


class MatrixSettings(AccountSettings):
    homeserver: str = Field(pattern=r"^https?://\S+$")
    """The address of the client API."""
    token: SecretStr | None = None
    """An access token from a fresh login, in place of `user` and `password`."""
    user: str | None = None
    """The bot's user name."""
    password: SecretStr | None = None
    """Its password."""
    reset_cross_signing: bool = False
    """Replaces cross-signing keys that another program made. It needs `password`."""

    @model_validator(mode="after")
    def _can_sign_in(self) -> Self:
        if bool(self.token) == bool(self.password) or (self.password and not self.user):
            raise ValueError("give either `token`, or `user` and `password`")
        if self.reset_cross_signing and not self.password:
            raise ValueError("`reset_cross_signing` needs `user` and `password`")
        if not (find_spec("nio") and find_spec("vodozemac")):
            raise ValueError("for Matrix, run `pip install 'seedgate[matrix]'`")
        return self


def _connect(settings: MatrixSettings, webhook_url: str | None) -> Adapter[Any]:
    from channels.matrix.adapter import MatrixAdapter

    return MatrixAdapter(settings)


PLATFORM = Platform(
    settings=MatrixSettings,
    connect=_connect,
    id_pattern=r"[!$]\S+|[@#][^\s:]+:\S+",
    id_help="A room is !ID or #alias:server, and a person is @name:server; !whoami shows both",
    environment={"homeserver": "MATRIX_HOMESERVER", "user": "MATRIX_USER", "password": "MATRIX_PASSWORD"},
)
