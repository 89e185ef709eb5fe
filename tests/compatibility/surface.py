"""`make snapshots`: the public surface, as statements that must stay true."""

import dataclasses
import inspect
import json
import sys
import tempfile
from contextlib import closing
from enum import EnumType
from pathlib import Path
from typing import Literal, get_args, get_origin

from skillpin import client
from skillpin.settings import VARIABLES
from tests.cli.test_commands import commands
from tests.support.app import App
from tests.support.web import Web

SNAPSHOTS = Path(__file__).with_name("snapshots")


def openapi():
    with tempfile.TemporaryDirectory() as home, closing(Web(App(home))) as web:
        return json.dumps(web.stranger().page("/api/v1/openapi.json").json(), indent=1, sort_keys=True) + "\n"


def _of_schema(document, at, schema, is_input, within=()):
    """Followed through references, so that the names of the schemas do not count."""
    if reference := schema.get("$ref"):
        if reference not in within:
            target = document["components"]["schemas"][reference.rpartition("/")[2]]
            yield from _of_schema(document, at, target, is_input, (*within, reference))
        return
    yield f"{at}: {schema['type']}" if "type" in schema else at
    yield from (f"{at} may be {value}" for value in schema.get("enum", ()))
    for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        yield from _of_schema(document, at, choice, is_input, within)
    for part in ("items", "additionalProperties"):
        if isinstance(schema.get(part), dict):
            yield from _of_schema(document, f"{at}[]", schema[part], is_input, within)
    for name, field in schema.get("properties", {}).items():
        yield from _of_schema(document, f"{at}.{name}", field, is_input, within)
        if is_input != (name in schema.get("required", ())):
            yield f"{at}.{name} is {'optional' if is_input else 'always there'}"


def api_statements(document):
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield (route := f"{method.upper()} {path}")
            for parameter in operation.get("parameters", ()):
                yield from _of_schema(
                    document, at := f"{route} {parameter['in']} {parameter['name']}", parameter["schema"], True
                )
                if not parameter.get("required"):
                    yield f"{at} is optional"
            for name, message in {"body": operation.get("requestBody", {}), **operation["responses"]}.items():
                for kind, content in message.get("content", {}).items():
                    yield from _of_schema(
                        document, f"{route} {name} {kind} ", content.get("schema", {}), name == "body"
                    )


def command_statements():
    for path, command in commands():
        yield (words := " ".join(path))
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for each in command.params:
            names = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts
            for name in names:
                yield f"{words} {name}" + (" (no value)" if getattr(each, "is_flag", False) else "")
            if not each.required:
                yield f"{words} {names[0]} is optional"
            if each.multiple or each.nargs == -1:
                yield f"{words} {names[0]} may be repeated"
            kind = each.type_descriptor.annotation
            choices = kind if isinstance(kind, EnumType) else get_args(kind) if get_origin(kind) is Literal else ()
            yield from (f"{words} {names[0]} may be {choice}" for choice in choices)


def python_statements():
    for name in client.__all__:
        yield from _of_object(name, thing := getattr(client, name))
        if inspect.isclass(thing):
            own = [vars(base) for base in thing.__mro__ if base.__module__.startswith("skillpin")]
            fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
            for member in {*fields, *(member for members in own for member in members)}:
                if not member.startswith("_"):
                    yield from _of_object(f"{name}.{member}", getattr(thing, member, None))


def _of_object(name, thing):
    yield name
    for position, each in enumerate(inspect.signature(thing).parameters.values() if callable(thing) else (), 1):
        if each.name == "self" or each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            continue
        yield f"{name}({each.name})"
        if each.kind != each.KEYWORD_ONLY:
            yield f"{name}({each.name}) is parameter {position}"
        if each.default is not each.empty:
            yield f"{name}({each.name}) is optional"


def _lines(statements):
    return "".join(f"{statement}\n" for statement in sorted(set(statements)))


PRESENT = {
    "openapi.json": openapi,
    "commands.txt": lambda: _lines(command_statements()),
    "settings.txt": lambda: _lines(VARIABLES.values()),
    "python.txt": lambda: _lines(python_statements()),
}


def lost(name, before, after):
    """What the text `before` of the snapshot `name` says, and `after` does not."""
    read = (lambda text: api_statements(json.loads(text))) if name == "openapi.json" else str.splitlines
    return sorted(set(read(before)) - set(read(after)))


if __name__ == "__main__":
    SNAPSHOTS.mkdir(exist_ok=True)
    for name, present in PRESENT.items():
        path, text = SNAPSHOTS / name, present()
        if path.exists() and (gone := lost(name, path.read_text(), text)):
            sys.exit("\n".join([f"{name} would lose these. Bring them back, or delete {path}.", *gone]))
        path.write_text(text)
    print(f"Wrote {SNAPSHOTS}.")
