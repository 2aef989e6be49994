"""The types of the options that several surfaces take."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar, cast

from gateway.llm.client.backends import ModelCallback

P = ParamSpec("P")
T = TypeVar("T")

Keys = Mapping[str, Any]
Model = str | Keys | ModelCallback
PolicyTier = Literal["safe", "standard", "mature", "private-adult"]
Chain = Sequence[str | Keys] | Literal["auto"]
Fallbacks = Chain | Mapping[PolicyTier, Chain]
Tools = Sequence[Callable[..., Any] | str] | Mapping[str, Callable[..., Any]]
Documents = str | Path | Sequence[str | Path] | Keys


def with_parameters_of(original: Callable[P, object]) -> Callable[[Callable[..., T]], Callable[P, T]]:
    """For a function that hands all its arguments on, so that editors and type checkers still see each of them."""

    def declare(function: Callable[..., T]) -> Callable[P, T]:
        returns = inspect.signature(function).return_annotation
        vars(function)["__signature__"] = inspect.signature(original).replace(return_annotation=returns)
        return cast(Callable[P, T], function)

    return declare
