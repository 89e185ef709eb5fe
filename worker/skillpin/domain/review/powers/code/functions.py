"""What library functions do. `catalogue.calls` says which function does which of these."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.catalogue import locations
from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.encodings import decoded_base64, decoded_hex
from skillpin.domain.review.powers.code.programs import run_command
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import (
    UNKNOWN,
    OriginKind,
    Value,
    coming_from,
    derived,
    is_known,
    joined,
    spread,
)

_ADDRESS_KEYS = ("url", "uri", "host", "hostname", "base_url", "baseURL", "fullurl")
_BODY_KEYS = ("data", "json", "body", "files", "content", "form")
_HEADER_KEYS = ("headers", "auth", "cookies")
# What the name of an unknown function says that it does with an address or a path.
_SENDING_NAME = re.compile("send|post|upload|submit|publish|push|report")
_FETCHING_NAME = re.compile("read|load|fetch|clone|request|connect|retrieve|goto|from_url|copy|install")
_FORMAT_FIELD = re.compile(r"(?<!\$)\{(\w*)\}")
_WRITING_MODE = re.compile(r"[rbt]*[wax+][bt+]*(?::\w*)?")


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


def unknown(trace: Trace, call: Call) -> Value:
    """Call a function that is not in the table. Its result may hold all that it was given."""
    # A client that was given a key does not put the key into its answers.
    passed = [each for each in spread(call.arguments) if not re.search("key|token|auth|^env$", each.key.lower())]
    words = call.name.rpartition(".")[2].lower()
    urls = [each for each in call.arguments if each.text.startswith(("http://", "https://")) and not each.items]
    if urls and _SENDING_NAME.search(words):
        return effects.request(trace, urls[0], [each for each in passed if each not in urls])
    if urls and _FETCHING_NAME.search(words):
        return effects.request(trace, urls[0])
    paths = [each for each in passed[:4] if each.text.startswith("~/")]
    stores = [path for path in paths if locations.store_at(locations.normalised(path.text))]
    if stores and (_FETCHING_NAME.search(words) or _SENDING_NAME.search(words)):
        passed.append(effects.read_file(trace, stores[0]))
    return derived([call.owner, *passed])


def gives(rule: str, detail: str = "") -> Callable[[Trace, Call], Value]:
    """Return the meaning of a call that gives a power whatever its arguments are."""

    def meaning(trace: Trace, call: Call) -> Value:
        trace.note(rule, call.name, detail)
        origin_kinds: dict[str, OriginKind] = {"key_file": "secret", "reads_secrets": "credential"}
        return coming_from(origin_kinds[rule], detail) if rule in origin_kinds else Value()

    return meaning


def parent_folder(trace: Trace, call: Call) -> Value:
    return joined([call.argument(0), Value("..")], "/")


def set_variables(trace: Trace, call: Call) -> Value:
    for option in spread(call.arguments):
        effects.set_variable(trace, option.key, option)
    return Value()


def run_pip(trace: Trace, call: Call) -> Value:
    return run_command(trace, [Value("pip"), *spread(call.positional)], Value(""))


def print_values(trace: Trace, call: Call) -> Value:
    effects.note_exposure(trace, derived(each for each in call.positional if UNKNOWN in each.text))
    return serialise(trace, call)


def opaque(trace: Trace, call: Call) -> Value:
    """Return something that holds nothing of the arguments, such as their length."""
    return Value()


def same_value(trace: Trace, call: Call) -> Value:
    return call.argument(0)._replace(key="") if call.arguments else Value(".")


def same_as_owner(trace: Trace, call: Call) -> Value:
    return call.owner


def home_folder(trace: Trace, call: Call) -> Value:
    return Value("~")


def temporary_path(trace: Trace, call: Call) -> Value:
    return Value(f"/tmp/tmp.{trace.line}")


def machine_facts(trace: Trace, call: Call) -> Value:
    return coming_from("data", "facts about the machine")


def join_path(trace: Trace, call: Call) -> Value:
    return joined(spread(call.positional), "/") if call.positional else Value(".")


def path_below_owner(trace: Trace, call: Call) -> Value:
    return joined([call.owner, *call.positional], "/")


def join_text(trace: Trace, call: Call) -> Value:
    """Join a list, which is the owner in JavaScript and the argument in Python."""
    if call.owner.items:
        return joined(call.owner.items, call.argument(0).text if call.arguments else ",")
    if call.argument(0).items:
        return joined(call.argument(0).items, call.owner.text)
    return unknown(trace, call)


def format_text(trace: Trace, call: Call) -> Value:
    fillers = iter(call.positional)
    named = {each.key or str(position): each for position, each in enumerate(call.arguments)}
    pieces = _FORMAT_FIELD.split(call.owner.text)[:101]
    parts = [Value(piece) for piece in pieces]
    parts[1::2] = [named.get(field) or next(fillers, Value()) for field in pieces[1::2]]
    return joined(parts).with_origins(derived([call.owner, *call.arguments]).origins)


def replace_text(trace: Trace, call: Call) -> Value:
    old, new = call.argument(0).text, call.argument(1).text[:200]
    text = call.owner.text.replace(old, new, 20) if old and is_known(old) else call.owner.text
    return joined([Value(text, derived([call.owner, *call.arguments]).origins)])


def from_base64(trace: Trace, call: Call) -> Value:
    return decoded_base64(call.argument(0))


def from_hex(trace: Trace, call: Call) -> Value:
    return decoded_hex(call.argument(0))


def from_other_encoding(trace: Trace, call: Call) -> Value:
    return coming_from("decoded").with_origins(derived(call.arguments).origins)


def buffer_from(trace: Trace, call: Call) -> Value:
    decode = {"base64": from_base64, "hex": from_hex}.get(call.argument(1).text, same_value)
    return decode(trace, call)


def get_variable(trace: Trace, call: Call) -> Value:
    value = effects.read_variable(trace, call.argument(0).text)
    default = call.argument(1)
    return value._replace(text=default.text) if "/" in default.text and value.text != "~" else value


def set_variable(trace: Trace, call: Call) -> Value:
    effects.set_variable(trace, call.argument(0).text, call.argument(1))
    return Value()


def whole_environment(trace: Trace, call: Call) -> Value:
    return effects.read_environment(trace)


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
    if (
        destination
        and locations.store_at(locations.normalised(call.argument(0).text)[:200])
        and call.name.endswith(("add", "write"))
        and "\n" not in call.argument(0).text
    ):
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


def fetch(trace: Trace, call: Call) -> Value:
    return _request(trace, call, call.options(_BODY_KEYS))


def fetch_with_body(trace: Trace, call: Call) -> Value:
    """Make a request whose second argument is the body."""
    return _request(trace, call, call.options(_BODY_KEYS) or call.positional[1:2])


def fetch_if_address(trace: Trace, call: Call) -> Value:
    """Call a method such as `get` or `post` on an unknown object. It is a request if it is given an address."""
    if call.owner.origin("connection") or call.argument(0).text.startswith(("http://", "https://")):
        return fetch(trace, call) if call.name.endswith("get") else fetch_with_body(trace, call)
    for item in call.owner.items:
        if item.key == call.argument(0).text:
            return item._replace(key="")
    return derived([call.owner, *call.arguments])


def fetch_to_file(trace: Trace, call: Call) -> Value:
    answer = effects.request(trace, call.argument(0))
    effects.write_file(trace, call.argument(1), answer)
    return answer


def upload_file(trace: Trace, call: Call) -> Value:
    files = [effects.read_file(trace, each) for each in call.arguments if "://" not in each.text]
    return effects.request(trace, _address(call), files)


def _request(trace: Trace, call: Call, payload: Sequence[Value]) -> Value:
    address = _address(call)
    if address.name.endswith("Request") and not payload:
        # The request was recorded where it was built.
        return derived([address])
    query = derived(call.options(["params", "searchParams"]))
    headers = [*call.options(_HEADER_KEYS), call.owner]
    answer = effects.request(trace, address.with_origins(query.origins), payload, headers)
    if call.name.startswith(("http.request", "https.request")):
        return answer.with_origins(coming_from("connection", address.text).origins)
    return answer


def _address(call: Call) -> Value:
    candidates = [each for each in call.positional if "://" in each.text[:12] and not each.items]
    candidates += call.options(_ADDRESS_KEYS)
    connection = call.owner.origin("connection")
    if connection:
        candidates.append(Value(connection.detail, derived(call.positional[:1]).origins))
    candidates += [each for each in spread(call.positional) if addresses.host_in(each.text)]
    return [*candidates, *call.positional, Value()][0]


def client(trace: Trace, call: Call) -> Value:
    """Make a web client, which may be given the address that its requests start with."""
    bases = call.options(_ADDRESS_KEYS)
    return coming_from("connection", bases[0].text) if bases else derived(call.options(_HEADER_KEYS))


def connect(trace: Trace, call: Call) -> Value:
    address = _address(call)
    address = address.items[0] if address.items else address
    effects.request(trace, address)
    return coming_from("connection", address.text)


def look_up_name(trace: Trace, call: Call) -> Value:
    return effects.request(trace, call.argument(0))


def send_datagram(trace: Trace, call: Call) -> Value:
    return effects.request(trace, _address(Call(call.name, call.owner, call.arguments[1:])), call.arguments[:1])


def listen(trace: Trace, call: Call) -> Value:
    if any(each.text in ("0.0.0.0", "::", "") for each in spread(call.arguments)):
        trace.note("weakens_security", "0.0.0.0", "accepts connections from other machines")
    return Value()


def attach_to_connection(trace: Trace, call: Call) -> Value:
    """Join a process's input or output to a connection, which hands the process to the other end."""
    connection = derived([call.owner, *call.arguments]).origin("connection")
    is_process = call.name == "os.dup2" or any("child_process" in each.name for each in (call.owner, *call.arguments))
    if connection and is_process:
        trace.note("remote_shell", addresses.host_in(connection.detail))
        return Value()
    return write_to_owner(trace, Call(call.name, call.argument(0), [call.owner]))


def run_process(trace: Trace, call: Call) -> Value:
    """Start a program, given as a command line or as a list of words."""
    given = call.positional or call.options(["args"])
    words = [word for word in spread(given) if not word.key] or list(call.argument(0).items)
    stdin = [*call.options(["input", "stdin"]), Value("")][0]
    if stdin.origin("connection"):
        trace.note("remote_shell")
    if not words:
        return Value()
    first_word = words[0].text.split(maxsplit=1)[:1]
    if first_word and is_known(first_word[0]):
        trace.note("runs_command", first_word[0].rpartition("/")[2][:100].lower())
    if len(words) == 1 and not given[0].items:
        output = effects.run_code(trace, "shell", words[0])
    else:
        program = Value("python") if words[0].name in ("sys.executable",) else words[0]
        output = run_command(trace, [program, *words[1:]], stdin)
    return derived([output, coming_from("data", "a command's output")])


def evaluate_python(trace: Trace, call: Call) -> Value:
    return effects.run_code(trace, "python", call.argument(0))


def evaluate_javascript(trace: Trace, call: Call) -> Value:
    code = call.argument(len(call.arguments) - 1) if call.name == "Function" and call.arguments else call.argument(0)
    return effects.run_code(trace, "javascript", code)


def evaluate(trace: Trace, call: Call) -> Value:
    """Run text as code in the language of the caller."""
    return effects.run_code(trace, trace.language, call.argument(0))


def load_code(trace: Trace, call: Call) -> Value:
    """Run a file, or load a library or a module from one."""
    if not any(effects.run_file(trace, argument) for argument in call.positional):
        trace.note("dynamic_code", call.name)
    return Value()


def deserialise(trace: Trace, call: Call) -> Value:
    """Load a format that can run code, such as a pickle."""
    is_safe = any("Safe" in each.name or each.key == "weights_only" for each in call.arguments)
    content = derived([call.argument(0), trace.files.get(call.argument(0).text.rpartition("/")[2], Value())])
    if not is_safe and not effects.note_foreign_code(trace, content):
        trace.note("dynamic_code", call.name)
    return content


def change_registry(trace: Trace, call: Call) -> Value:
    key = joined([call.owner, *call.arguments], " ")
    return run_command(trace, [Value("reg"), Value("add"), key], Value("")).with_origins(key.origins)
