from tests.gateway.config.support import files, folder
from tests.gateway.features.mcp.support import warehouse

__all__ = ["files", "folder", "warehouse"]
