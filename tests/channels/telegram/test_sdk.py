import subprocess
import sys

SCRIPT = """
from pydantic import BaseModel

before = vars(BaseModel)["model_rebuild"]
from channels.telegram.sdk import import_aiogram

import_aiogram()
from aiogram import methods, types

assert vars(BaseModel)["model_rebuild"] is before and not BaseModel.model_config, "pydantic was left patched"
names = [getattr(package, name) for package in (types, methods) for name in package.__all__]
models = [model for model in names if hasattr(model, "model_rebuild")]
assert sum(model.__pydantic_complete__ for model in models) < 20, "aiogram builds its models at import again"
for model in models:
    model.model_rebuild(_parent_namespace_depth=0)
"""


def test_models_are_not_built_at_import_and_every_one_can_be_built_later():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
