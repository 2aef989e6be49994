"""What each setting is for, as editors and the manual show it.

A setting is described by the docstring under its field. Pydantic can read those too, but it parses the source as each
model is defined, which every start would pay for. Here the source is parsed only when a description is asked for.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from pydantic import BaseModel


def description(model: type[BaseModel], name: str) -> str | None:
    """Failing a docstring, it is the field's `description`, or else the docstring of the model that the field holds."""
    field = model.model_fields[name]
    owner = next(each for each in model.__mro__ if name in inspect.get_annotations(each))
    text = _docstrings(owner.__module__).get((owner.__name__, name)) or field.description
    if not text and isinstance(field.default, BaseModel):
        text = field.default.__doc__
    return text and " ".join(text.split())


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """By the names of the class and the field."""
    found = {}
    for model in ast.parse(inspect.getsource(sys.modules[module])).body:
        for statements in pairwise(model.body if isinstance(model, ast.ClassDef) else ()):
            match model, *statements:
                case ast.ClassDef(name), ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                    found[name, field] = text
    return found
