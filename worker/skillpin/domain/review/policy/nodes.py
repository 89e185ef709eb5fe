"""Read the values of a YAML document, and refuse each mistake with its line."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, TypeVar

from skillpin.domain.common.text import visible
from skillpin.domain.common.units import format_size
from skillpin.errors import Refusal

if TYPE_CHECKING:
    import yaml

MAX_POLICY_BYTES = 128 << 10
_MOST_LISTED_CHOICES = 8
_Choice = TypeVar("_Choice", bound=str)


def _mistake(line: int, message: str) -> Refusal:
    return Refusal("invalid_policy", f"Line {line} of the policy: {message}")


class Node:
    """One value of the document. `name` says where it stands, as in `findings.rules`."""

    def __init__(self, node: "yaml.Node | None", name: str) -> None:
        self._node = node
        self._name = name

    def mistake(self, message: str) -> Refusal:
        """Return the refusal for a mistake in this value."""
        return _mistake(self._node.start_mark.line + 1 if self._node else 1, message)

    def entries(self) -> list[tuple["Node", "Node"]]:
        """Return the keys and values of a mapping. An empty value counts as an empty mapping."""
        entries = []
        seen = set()
        for raw_key, raw_value in self._content("mapping", "hold keys with values, as in `key: value`"):
            key = Node(raw_key, f"a key of {self._title}")
            word = key.text()
            if word in seen:
                raise key.mistake(f"{quoted(word)} is given twice. Keep one.")
            seen.add(word)
            entries.append((key, Node(raw_value, f"{self._name}.{word}".lstrip("."))))
        return entries

    def fields(self, known: Collection[str]) -> dict[str, "Node"]:
        """Return the values of a mapping by key. A key that is not `known` is refused."""
        return {key.choice(known, f"key of {self._title}"): value for key, value in self.entries()}

    def items(self) -> list["Node"]:
        """Return the items of a list. An empty value counts as an empty list."""
        raw_items = self._content("sequence", "be a list, as in `[one, two]`")
        return [Node(item, f"an item of {self._title}") for item in raw_items]

    def text(self) -> str:
        """Return a single value as it was written. Nothing is taken for a number or a boolean."""
        if not self._node or getattr(self._node, "id", "") != "scalar":
            raise self.mistake(f"{self._title} must be a single value. If it holds [, {{ or a colon, put it in quotes.")
        text: str = self._node.value
        if not text.strip():
            raise self.mistake(f"{self._title} is empty. Give it a value, in quotes if that begins with # or !.")
        if "\0" in text or any("\ud800" <= character <= "\udfff" for character in text):
            raise self.mistake(f"{self._title} holds an escape that is no character. Put it in single quotes.")
        return text

    def choice(self, choices: Collection[_Choice], noun: str) -> _Choice:
        """Return the one of `choices` that this value names."""
        word = self.text().strip()
        for choice in choices:
            if choice == word:
                return choice
        message = f"{quoted(word)} is no {noun}."
        for close in get_close_matches(word.lower(), list(choices), 1):
            message += f" Did you mean {close}?"
        if len(choices) <= _MOST_LISTED_CHOICES:
            message += f" The choices are: {', '.join(choices)}."
        raise self.mistake(message)

    @property
    def _title(self) -> str:
        return visible(self._name[:100]) or "the policy"

    def _content(self, kind: str, shape: str) -> list[Any]:
        if not self._node or self._node.value in ("", "~", "null"):
            return []
        if getattr(self._node, "id", "") != kind:
            raise self.mistake(f"{self._title} must {shape}.")
        return list(self._node.value)


def quoted(text: str) -> str:
    """Quote a person's text for a message."""
    return f'"{visible(text[:100])}"'


def parse_yaml(text: str) -> Node:
    """Parse a document. Aliases are not expanded, and no tag has a meaning."""
    import yaml  # Most commands meet no policy.

    if len(text.encode(errors="replace")) > MAX_POLICY_BYTES:
        raise Refusal("invalid_policy", f"The policy is over {format_size(MAX_POLICY_BYTES)}. Shorten it.")
    try:
        return Node(yaml.compose(text, yaml.BaseLoader), "")
    except yaml.MarkedYAMLError as error:
        # For a quote or bracket that never closes, the place where it opens is the useful one.
        is_unclosed = any(word in (error.context or "") for word in ("quoted", "flow", "simple key"))
        mark = error.context_mark if is_unclosed else error.problem_mark
        cause = visible(", ".join(part for part in (error.context, error.problem) if part))
        advice = "Indent with spaces, and put patterns and hosts with * in single quotes."
        raise _mistake(mark.line + 1 if mark else 1, f"this is not valid YAML ({cause}). {advice}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise _mistake(line, "it holds a control character. Remove it, or save the file as UTF-8.") from None
    except (ValueError, OverflowError):
        raise Refusal("invalid_policy", "The policy holds an escape that is no character. Use single quotes.") from None
    except RecursionError:
        raise Refusal("invalid_policy", "The policy nests too deeply. No key needs more than four levels.") from None
