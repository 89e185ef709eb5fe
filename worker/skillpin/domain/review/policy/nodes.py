"""Read the values of a YAML document, and refuse each mistake with its line."""

from collections.abc import Collection
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Document:
    """A kind of YAML document, as its refusals speak of it."""

    title: str
    code: str
    most_bytes: int
    advice: str
    """What most often mends YAML that is not valid."""

    @property
    def most_bytes_saved(self) -> int:
        """How much of a file to read. UTF-32 takes four bytes for a character, so what is longer is too long."""
        return 4 * self.most_bytes + 8

    def mistake(self, line: int, message: str) -> Refusal:
        """Return the refusal for a mistake on a line."""
        return Refusal(self.code, f"Line {line} of {self.title}: {message}")

    def fault(self, predicate: str) -> Refusal:
        """Return the refusal for a mistake in the document as a whole."""
        return Refusal(self.code, f"{self.title.capitalize()} {predicate}")


POLICY = Document(
    "the policy",
    "invalid_policy",
    MAX_POLICY_BYTES,
    "Indent with spaces, and put patterns and hosts with * in single quotes.",
)


class Node:
    """One value of the document. `name` says where it stands, as in `findings.rules`."""

    def __init__(self, node: "yaml.Node | None", name: str, document: Document = POLICY) -> None:
        self._node = node
        self._name = name
        self._document = document

    @property
    def title(self) -> str:
        """Where the value stands, for a message."""
        return visible(self._name[:100]) or self._document.title

    @property
    def is_empty(self) -> bool:
        """Whether the value is missing, an empty text, or YAML's null."""
        is_quoted = bool(getattr(self._node, "style", None))
        return not self._node or self._node.value in (("",) if is_quoted else ("", "~", "null"))

    def mistake(self, message: str) -> Refusal:
        """Return the refusal for a mistake in this value."""
        return self._document.mistake(self._node.start_mark.line + 1 if self._node else 1, message)

    def entries(self) -> list[tuple["Node", "Node"]]:
        """Return the keys and values of a mapping. An empty value counts as an empty mapping."""
        entries = []
        seen = set()
        for raw_key, raw_value in self._content("mapping", "hold keys with values, as in `key: value`"):
            key = Node(raw_key, f"a key of {self.title}", self._document)
            word = key.text()
            if word in seen:
                raise key.mistake(f"{quoted(word)} is given twice. Keep one.")
            seen.add(word)
            entries.append((key, Node(raw_value, f"{self._name}.{word}".lstrip("."), self._document)))
        return entries

    def fields(self, known: Collection[str]) -> dict[str, "Node"]:
        """Return the values of a mapping by key. A key that is not `known` is refused."""
        return {key.choice(known, f"key of {self.title}"): value for key, value in self.entries()}

    def items(self) -> list["Node"]:
        """Return the items of a list. An empty value counts as an empty list."""
        raw_items = self._content("sequence", "be a list, as in `[one, two]`")
        return [Node(item, f"an item of {self.title}", self._document) for item in raw_items]

    def text(self) -> str:
        """Return a single value as it was written. Nothing is taken for a number or a boolean."""
        if not self._node or getattr(self._node, "id", "") != "scalar":
            raise self.mistake(f"{self.title} must be a single value. If it holds [, {{ or a colon, put it in quotes.")
        text: str = self._node.value
        if not text.strip():
            raise self.mistake(f"{self.title} is empty. Give it a value, in quotes if that begins with # or !.")
        if "\0" in text or any("\ud800" <= character <= "\udfff" for character in text):
            raise self.mistake(f"{self.title} holds an escape that is no character. Put it in single quotes.")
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

    def _content(self, kind: str, shape: str) -> list[Any]:
        if not self._node or self._node.value in ("", "~", "null"):
            return []
        if getattr(self._node, "id", "") != kind:
            raise self.mistake(f"{self.title} must {shape}.")
        return list(self._node.value)


def quoted(text: str) -> str:
    """Quote a person's text for a message."""
    return f'"{visible(text[:100])}"'


def parse_yaml(text: str, document: Document = POLICY) -> Node:
    """Parse a document. Aliases are not expanded, and no tag has a meaning."""
    import yaml  # Most commands meet no policy.

    if len(text.encode(errors="replace")) > document.most_bytes:
        raise document.fault(f"is over {format_size(document.most_bytes)}. Shorten it.")
    try:
        return Node(yaml.compose(text, yaml.BaseLoader), "", document)
    except yaml.MarkedYAMLError as error:
        # For a quote or bracket that never closes, the place where it opens is the useful one.
        is_unclosed = any(word in (error.context or "") for word in ("quoted", "flow", "simple key"))
        mark = error.context_mark if is_unclosed else error.problem_mark
        advice = document.advice
        if text.lstrip().startswith("```"):
            advice = "It stands in a Markdown fence. Remove the lines that begin with three backticks."
        if "\xa0" in text:
            line = text.count("\n", 0, text.index("\xa0")) + 1
            advice = f"Line {line} holds a no-break space: type a plain one. {advice}"
        cause = visible(", ".join(part for part in (error.context, error.problem) if part))
        raise document.mistake(mark.line + 1 if mark else 1, f"this is not valid YAML ({cause}). {advice}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise document.mistake(line, "it holds a control character. Remove it, or save the file as UTF-8.") from None
    except (ValueError, OverflowError):
        raise document.fault("holds an escape that is no character. Use single quotes.") from None
    except RecursionError:
        raise document.fault("nests too deeply. No key needs more than five levels.") from None
