from tests.config.support import files, folder
from tests.fences.loopback import names, server
from tests.forge.conftest import smiths
from tests.posting.newsroom import news

__all__ = ["files", "folder", "names", "news", "server", "smiths"]
