"""A call of a library function, with the values of its arguments."""

from collections.abc import Sequence
from typing import NamedTuple

from skillpin.domain.review.powers.code.values import (
    Value,
    spread,
)


class Call(NamedTuple):
    name: str
    owner: Value
    """The object whose method is called."""
    arguments: Sequence[Value]

    @property
    def positional(self) -> list[Value]:
        return [argument for argument in self.arguments if not argument.key]

    def argument(self, position: int) -> Value:
        """Return the argument at a position, whether it has a keyword or not."""
        return self.arguments[position] if position < len(self.arguments) else Value()

    def options(self, keys: Sequence[str]) -> list[Value]:
        """Return keyword arguments, and the entries of an object of options."""
        return [option for option in spread(self.arguments) if option.key in keys]
