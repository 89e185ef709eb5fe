"""What library functions that read, write or remove files do."""

import re
from collections.abc import Sequence

from skillpin.domain.review.powers.catalogue import locations
from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.call import Call
from skillpin.domain.review.powers.code.network_functions import connect
from skillpin.domain.review.powers.code.programs import run_command
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import (
    UNKNOWN,
    Value,
    coming_from,
    derived,
    joined,
)

_WRITING_MODE = re.compile(r"[rbt]*[wax+][bt+]*(?::\w*)?")


def print_values(trace: Trace, call: Call) -> Value:
    effects.note_exposure(trace, derived(each for each in call.positional if UNKNOWN in each.text))
    return serialise(trace, call)


def serialise(trace: Trace, call: Call) -> Value:
    """Turn the arguments into text or a list. Doing so to the environment lays all of it open."""
    if derived(call.arguments).origin("environment"):
        effects.read_environment(trace)
    content = derived(call.arguments)
    for argument in call.arguments[1:]:
        write_to_owner(trace, Call(call.name, argument, [content]))
    return content


def open_file(trace: Trace, call: Call) -> Value:
    return _opened(trace, call.argument(0), call.arguments[1:])


def open_owner(trace: Trace, call: Call) -> Value:
    """Call a method named `open`: that of a path, of a library such as `gzip`, or of a web request."""
    if any("://" in argument.text for argument in call.arguments):
        return connect(trace, call)
    if call.owner.text == UNKNOWN and not _WRITING_MODE.fullmatch(call.argument(0).text):
        return open_file(trace, call)
    return _opened(trace, call.owner, call.arguments)


def _opened(trace: Trace, path: Value, options: Sequence[Value]) -> Value:
    if any(_WRITING_MODE.fullmatch(option.text) for option in options):
        return open_for_writing(trace, Call("", Value(), [path]))
    return effects.read_file(trace, path)


def open_for_writing(trace: Trace, call: Call) -> Value:
    effects.write_file(trace, call.argument(0), Value())
    return coming_from("open_file", call.argument(0).text)


def read_file(trace: Trace, call: Call) -> Value:
    return effects.read_file(trace, call.argument(0))


def read_owner(trace: Trace, call: Call) -> Value:
    return effects.read_file(trace, call.owner)


def list_folder(trace: Trace, call: Call) -> Value:
    """List the files below a folder. The names that come out stand for those files."""
    parts = [call.owner, *call.positional[:1]] if call.owner.text != UNKNOWN else call.positional[:1]
    path = joined(parts, "/")
    if path.text.partition("/*")[0] in ("~", "~/", "/") and (
        call.name.endswith(("walk", "rglob")) or "**" in path.text
    ):
        trace.note("reads_secrets", path.text[:100], "all of the home folder or the disk")
    if locations.store_at(locations.normalised(path.text)):
        path = path.with_origins(effects.read_file(trace, path).origins)
    return joined([path, Value()], "/") if "*" not in path.text else path


def write_file(trace: Trace, call: Call) -> Value:
    effects.write_file(trace, call.argument(0), call.argument(1))
    return Value()


def write_owner(trace: Trace, call: Call) -> Value:
    effects.write_file(trace, call.owner, call.argument(0))
    return Value()


def write_to_owner(trace: Trace, call: Call) -> Value:
    """Put the arguments into an open file, an archive or a connection."""
    contents = list(call.arguments)
    destination = call.owner.origin("connection", "open_file")
    # An archive is given the path of a file, and takes its content.
    is_archive = call.name.startswith(("tarfile.", "zipfile.")) and call.name.endswith((".add", ".write"))
    if is_archive:
        contents.append(effects.read_file(trace, call.argument(0)))
    if destination and destination.kind == "connection" and contents:
        return effects.request(trace, Value(destination.detail), contents)
    if destination and destination.kind == "open_file":
        effects.write_file(trace, Value(destination.detail), joined(contents))
    return derived([call.owner, *contents])


def copy_file(trace: Trace, call: Call) -> Value:
    effects.write_file(trace, call.argument(1), effects.read_file(trace, call.argument(0)))
    return call.argument(1)


def make_archive(trace: Trace, call: Call) -> Value:
    content = effects.read_file(trace, call.argument(2))
    effects.write_file(trace, joined([call.argument(0), call.argument(1)], "."), content)
    return content


def delete_file(trace: Trace, call: Call) -> Value:
    is_recursive = call.name.endswith(("rmtree", "rimraf")) or bool(call.options(["recursive"]))
    effects.delete(trace, call.argument(0), is_recursive)
    return Value()


def delete_owner(trace: Trace, call: Call) -> Value:
    effects.delete(trace, call.owner, is_recursive=False)
    return Value()


def change_mode(trace: Trace, call: Call) -> Value:
    path, mode = (call.owner, call.argument(0)) if len(call.arguments) == 1 else (call.argument(0), call.argument(1))
    return run_command(trace, [Value("chmod"), Value(mode.text.removeprefix("0o")), path], Value(""))
