"""A dictionary that cannot grow without end."""

from collections import OrderedDict
from typing import TypeVar

KeyT = TypeVar("KeyT")
ValueT = TypeVar("ValueT")

CAPACITY = 5000


class BoundedDict(OrderedDict[KeyT, ValueT]):
    """A bounded dictionary. Once full, it forgets the entry that was written longest ago."""

    def __setitem__(self, key: KeyT, value: ValueT) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > CAPACITY:
            self.popitem(last=False)
