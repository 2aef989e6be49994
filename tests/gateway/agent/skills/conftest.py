from tests.gateway.config.support import files, folder

__all__ = ["files", "folder"]
