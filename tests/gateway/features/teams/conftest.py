from tests.gateway.app.sdk.conftest import alone, shop  # noqa: F401
