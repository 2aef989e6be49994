"""Column types that mean the same on SQLite and on Postgres."""

from functools import cached_property
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import BigInteger, Dialect, Integer, Text, TypeDecorator
from sqlmodel import Field, SQLModel

SECRET = {"info": {"secret": True}}
"""The `sa_column_kwargs` of a column that no export holds."""


class Row(SQLModel):
    """The base of every table. Rows are never validated as models, so no command waits for a validator to be built."""

    model_config = {"defer_build": True}


class Json(TypeDecorator[Any]):
    """A typed value, kept as JSON text."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.shape)

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else self._adapter.dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_json(value)


class JsonOrEmpty(Json):
    """A JSON object that reads as empty if it is damaged, for rows of which one must not hide the others."""

    cache_ok = True

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        try:
            return super().process_result_value(value, dialect)
        except ValidationError:
            return {}


def json_field(shape: Any, column: type[Json] = Json, **options: Any) -> Any:
    kind: Any = column(shape)
    return Field(sa_type=kind, **options)


def serial_key() -> Any:
    kind: Any = BigInteger().with_variant(Integer(), "sqlite")  # SQLite counts up only an INTEGER key
    return Field(sa_type=kind, primary_key=True)
