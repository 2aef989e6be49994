"""All tables, for code that has to cover every one. SQLModel's own list has only those imported so far."""

from importlib import import_module
from pkgutil import iter_modules

from sqlmodel import SQLModel

from gateway.storage.db import tables

for module in iter_modules(tables.__path__, f"{tables.__name__}."):
    import_module(module.name)

METADATA = SQLModel.metadata
