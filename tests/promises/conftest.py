from tests.gateway.config.support import files, folder
from tests.gateway.features.forge.conftest import smiths
from tests.gateway.features.mcp.office import office, running, tracker
from tests.gateway.features.proactive.posting.newsroom import news
from tests.gateway.security.egress.loopback import names, server

__all__ = ["files", "folder", "names", "news", "office", "running", "server", "smiths", "tracker"]
