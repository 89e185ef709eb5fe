"""A command line, and how its options and operands are told apart."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from skillpin.domain.review.powers.code.values import Value

_VERSIONED_NAME = re.compile(r"(python|pip|node|ruby|perl|php)[\d.]*")
_SWITCH = re.compile(r"-.*|/[a-zA-Z]", re.DOTALL)


class Command(NamedTuple):
    program: str
    """In lower case, and without its folder, suffix or version."""
    arguments: Sequence[Value]
    stdin: Value

    @property
    def operands(self) -> list[Value]:
        return [argument for argument in self.arguments if not _SWITCH.fullmatch(argument.text)]

    def has(self, flags: str) -> bool:
        return any(argument.text.lower() in flags.split() for argument in self.arguments)

    def values_of(self, flags: str) -> list[Value]:
        """Return the values of options. One letter may end a cluster, as in `-sSLo FILE`."""
        names = flags.split()
        found = []
        for position, argument in enumerate(self.arguments):
            flag, equals, attached = argument.text.partition("=")
            is_cluster = flag[:1] == "-" and flag[1:].isalpha() and len(flag) < 8 and self.program in ("curl", "wget")
            if flag.lower() in names and len(flag) > 2 and equals:
                found.append(argument._replace(text=attached))
            elif (flag.lower() if len(flag) > 2 else flag) in names or (is_cluster and f"-{flag[-1]}" in names):
                found += self.arguments[position + 1 : position + 2]
            elif flag[:2] in names and flag[2:3] == "@":
                found.append(argument._replace(text=argument.text[2:]))
        return found


def program_name(word: str) -> str:
    name = word[-100:].replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    versioned = _VERSIONED_NAME.fullmatch(name)
    return versioned[1] if versioned else name
