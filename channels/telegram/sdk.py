"""Imports aiogram so that pydantic builds each of its models when it is first used.

Building them all takes most of the import's time and memory.
This relies on how aiogram writes the loop that builds its types, so aiogram is pinned to a minor version.
"""

import re
import sys
from importlib import import_module
from typing import Any

from pydantic import BaseModel


def import_aiogram() -> None:
    original = vars(BaseModel)["model_rebuild"]

    def defer(model: type[BaseModel], /, **options: Any) -> object:
        names = options.get("_types_namespace")
        if not (names and model.__module__.startswith("aiogram.types.")):
            return original.__func__(model, **options)
        # The loop also supplies the names in each model's annotations. A later build looks for them in its module.
        module = vars(sys.modules[model.__module__])
        annotations = [field.annotation for field in model.model_fields.values()]
        for name in names.keys() & re.findall(r"\w+", str(annotations)):
            module.setdefault(name, names[name])
        return None

    if "aiogram" not in sys.modules:
        BaseModel.model_rebuild = classmethod(defer)  # type: ignore[assignment, method-assign]
        BaseModel.model_config["defer_build"] = True  # aiogram sets it for its types, but not for its methods
        try:
            aiogram = import_module("aiogram")
        finally:
            BaseModel.model_rebuild = original  # type: ignore[method-assign]
            del BaseModel.model_config["defer_build"]
        # The first message would otherwise wait for these.
        for model in (aiogram.types.Update, aiogram.types.Message, aiogram.methods.SendMessage):
            model.model_rebuild()
