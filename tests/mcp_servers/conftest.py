from tests.config.support import files, folder
from tests.mcp_servers.support import warehouse

__all__ = ["files", "folder", "warehouse"]
