from tests.library.conftest import alone, shop  # noqa: F401
