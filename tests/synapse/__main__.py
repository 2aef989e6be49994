from tests.synapse.server import install

install()
