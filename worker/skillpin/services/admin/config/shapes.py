"""Read a settings file by the types of its description, and write the JSON Schema of those same types."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, dataclass, fields, is_dataclass
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from skillpin.domain.review.policy import Policy, read_policy
from skillpin.domain.review.policy.nodes import Document, Node, parse_yaml
from skillpin.errors import Refusal
from skillpin.services.admin.config.description import SettingsFile

SETTINGS_FILE = Document(
    "the settings file",
    "invalid_settings",
    4 << 20,
    "Indent with spaces, and put a value that begins with @, * or > in single quotes.",
)
Path = tuple[str, ...]
"""The keys that lead to a value. An item of a list is its own key."""


class _Key(NamedTuple):
    shape: Any
    """The type of its value, without None."""
    help: str | None
    is_required: bool


@dataclass(frozen=True)
class ReadFile:
    """A settings file that has the right shape, and the places of its values."""

    settings: SettingsFile
    nodes: Mapping[Path, Node]

    def mistake(self, path: Path, message: str) -> Refusal:
        """Return the refusal for a mistake at `path` or, if the file lacks that, at the nearest place above."""
        while path not in self.nodes:
            path = path[:-1]
        return self.nodes[path].mistake(message)

    @contextmanager
    def checking(self, *path: str) -> Iterator[None]:
        """Turn a refusal inside the block into a mistake at `path`."""
        try:
            yield
        except Refusal as refusal:
            if refusal.code in (SETTINGS_FILE.code, "database_failed"):
                raise
            raise self.mistake(path, refusal.cause) from None


def read_settings(text: str) -> ReadFile:
    """Read a settings file, or refuse it with the line of the first value that has the wrong shape."""
    nodes: dict[Path, Node] = {}
    document = parse_yaml(text, SETTINGS_FILE)
    if document.is_empty:
        raise SETTINGS_FILE.fault("is empty. Begin with an export of the present settings.")
    return ReadFile(_read(document, SettingsFile, (), nodes), nodes)


def json_schema() -> dict[str, Any]:
    """Return the JSON Schema of a settings file."""
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "skillpin settings"}
    return heading | {"description": SettingsFile.__doc__} | _schema(SettingsFile)


def _read(node: Node, shape: Any, path: Path, nodes: dict[Path, Node]) -> Any:
    nodes.setdefault(path, node)
    if shape is Policy:
        return read_policy(node)
    if _is_record(shape):
        return _read_record(node, shape, path, nodes)
    if get_origin(shape) is Mapping:
        entries = {}
        for key, value in node.entries():
            name = _text(key)
            if name in entries:
                raise key.mistake("this name is given twice. Keep one.")
            nodes[*path, name] = key
            entries[name] = _read(value, get_args(shape)[1], (*path, name), nodes)
        return entries
    if get_origin(shape) is tuple:
        items = {_text(item): item for item in node.items()}
        nodes.update({(*path, text): item for text, item in items.items()})
        return tuple(items)
    return _read_single(node, shape)


def _read_record(node: Node, shape: Any, path: Path, nodes: dict[Path, Node]) -> Any:
    keys = _keys_of(shape)
    values = {name: _read(value, keys[name].shape, (*path, name), nodes) for name, value in node.fields(keys).items()}
    for name, key in keys.items():
        if key.is_required and not values.get(name):
            raise nodes[path].mistake(f"this entry has no {name}. Give it one, indented under its name.")
    return shape(**values)


def _read_single(node: Node, shape: Any) -> Any:
    if shape is str:
        return "" if node.is_empty else _text(node)
    if shape is bool:
        word = _text(node).lower()
        if word not in ("true", "false"):
            raise node.mistake(f"{node.title} must be true or false.")
        return word == "true"
    if shape is int:
        word = _text(node)
        if not (word.isascii() and word.isdigit() and len(word) < 10):
            raise node.mistake(f"{node.title} must be a whole number.")
        return int(word)
    return node.choice(list(shape), f"value of {node.title}")


def _text(node: Node) -> str:
    text = node.text().strip()
    if text[0] in "‘“" and text[-1] in "’”":  # noqa: RUF001
        raise node.mistake(f"{node.title} stands in typographic quotes. Use plain ones.")
    return text


def _schema(shape: Any) -> dict[str, Any]:
    """Return the schema of one value. As in `_read`, a key with no value stands for an empty one."""
    if _is_record(shape):
        keys = _keys_of(shape)
        properties = {name: _described(key) for name, key in keys.items()}
        required = [name for name, key in keys.items() if key.is_required]
        kind = {"type": "object", "required": required} if required else {"type": ["object", "null"]}
        return kind | {"additionalProperties": False, "properties": properties}
    if get_origin(shape) is Mapping:
        return {"type": ["object", "null"], "additionalProperties": _schema(get_args(shape)[1])}
    if get_origin(shape) is tuple:
        return {"type": ["array", "null"], "items": _schema(get_args(shape)[0])}
    if get_origin(shape) is Literal:
        return {"enum": list(get_args(shape))}
    if issubclass(shape, StrEnum):
        return {"enum": [choice.value for choice in shape]}
    types = {str: ["string", "number", "null"], float: ["string", "number"], bool: "boolean", int: "integer"}
    return {"type": types[shape]}


def _is_record(shape: Any) -> bool:
    return is_dataclass(shape)


def _described(key: _Key) -> dict[str, Any]:
    return ({"description": key.help} if key.help else {}) | _schema(key.shape)


@cache
def _keys_of(record: Any) -> dict[str, _Key]:
    keys = {}
    for field in fields(record):
        shape: Any = field.type
        help = None
        if get_origin(shape) is Annotated:
            shape, explanation = get_args(shape)
            help = explanation.text
        if get_origin(shape) in (Union, UnionType):
            (shape,) = set(get_args(shape)) - {NoneType}
        if field.init:
            keys[field.name] = _Key(shape, help, field.default is MISSING and field.default_factory is MISSING)
    return keys
