from tests.gateway.features.cognition.conftest import files, folder  # noqa: F401 (fixtures)
