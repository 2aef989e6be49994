from tests.oidc.server import install

install()
