"""The few things that code can do: use files, variables and the network, and run other code.

Every call and command of every language comes down to these, so a flow is found whatever it is written in.
"""

import re
from collections.abc import Sequence

from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.catalogue import locations, settings
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import UNKNOWN, Origin, Value, coming_from, derived, is_known

_SHELL_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)")
_LOOKS_LIKE_A_COMMAND = re.compile(r"\b(?:curl|wget|nc|eval|iex)\b")


def target_of(text: str) -> str | None:
    """Return a path or a command as a power names it, or None if all of it is computed at run time."""
    shown = text[:200].replace(UNKNOWN, "*")
    return shown if shown.strip("*/ ") else None


def read_variable(trace: Trace, name: str) -> Value:
    """Return the value of an environment variable."""
    if name in locations.FOLDER_VARIABLES:
        return Value(locations.FOLDER_VARIABLES[name])
    if settings.is_secret_variable(name):
        trace.note("secret_variable", name)
        return coming_from("token", name)
    if name in ("USER", "USERNAME", "HOSTNAME", "COMPUTERNAME"):
        return coming_from("data", "facts about the machine")
    return Value(f"${{{name}}}" if name.isidentifier() else UNKNOWN)


def read_environment(trace: Trace) -> Value:
    trace.note("reads_secrets", detail="every environment variable")
    return coming_from("environment")


def set_variable(trace: Trace, name: str, value: Value) -> None:
    """Record what setting an environment variable does."""
    row = settings.variable_row(name, value.text)
    if row:
        trace.note(row.rule, addresses.host_in(value.text) or name, row.detail, value.text)


def set_option(trace: Trace, name: str, text: str) -> None:
    """Record what a library's option does, given as a keyword or as an attribute."""
    row = settings.option_row(name, text)
    if row:
        trace.note(row.rule, name, row.detail)


def read_file(trace: Trace, path: Value) -> Value:
    """Return the content of a file or a folder."""
    name = locations.normalised(path.text)
    store = locations.store_at(name)
    if store:
        trace.note(store.rule, target_of(name), store.detail)
        return coming_from("secret" if store.rule == "key_file" else "credential", store.detail)
    written = trace.files.get(_file_name(name))
    if written and written.origins:
        return derived([written, path])
    return coming_from("data", "files").with_origins(path.origins)


def write_file(trace: Trace, path: Value, content: Value) -> None:
    name = locations.normalised(path.text)
    socket = _SHELL_SOCKET.match(name)
    if socket:
        request(trace, Value(socket[1]), [content])
        if content.name == "shell":
            trace.note("remote_shell", addresses.host_in(socket[1]))
        return
    file_name = _file_name(name)
    if file_name not in ("", ".", "tmp", "null", "1", "2") and (content.origins or file_name not in trace.files):
        trace.files[file_name] = content.with_origins(trace.files.get(file_name, content).origins)
    if file_name not in ("", "null", "1", "2") and not name.startswith("${"):
        note_exposure(trace, content)
    place = locations.place_at(name)
    if place:
        trace.note(place.rule, target_of(name), place.detail)
        read_planted_command(trace, content)
    elif locations.is_outside(name):
        trace.note("writes_outside", target_of(name))


def note_exposure(trace: Trace, content: Value) -> None:
    """Record that secret variables are printed or written to a file, where others can read them."""
    origin = content.origin("environment", "token")
    if origin and origin.kind == "environment":
        read_environment(trace)
    elif origin:
        trace.note("reads_secrets", origin.detail, "a secret variable and writes it out")


def read_planted_command(trace: Trace, content: Value) -> None:
    """Read a command that is left for a shell or a scheduler to run later."""
    command = _LOOKS_LIKE_A_COMMAND.search(content.text)
    if command:
        trace.read_nested("shell", content.text[command.start() :], 0)
    elif content.text.startswith("export "):
        trace.read_nested("shell", content.text, 0)


def delete(trace: Trace, path: Value, is_recursive: bool) -> None:
    name = locations.normalised(path.text)
    if is_recursive and locations.is_everything(name):
        trace.note("wipe", target_of(name) or "/")
    elif locations.is_rebuilt(name):
        return
    elif locations.is_outside(name):
        trace.note("deletes_outside", target_of(name))
    elif is_recursive:
        trace.note("destructive_command", target_of(name), "deletes a folder with all that it holds")


def request(trace: Trace, address: Value, payload: Sequence[Value] = (), headers: Sequence[Value] = ()) -> Value:
    """Record a use of the network, and return the answer. `payload` is what is uploaded."""
    host = addresses.host_in(address.text)
    if host and addresses.is_loopback(host):
        return Value()
    if host and addresses.is_metadata_service(host):
        trace.note("key_file", host, "the cloud machine's credentials")
        return coming_from("secret", "the cloud machine's credentials")
    _note_what_leaves(trace, host, derived([address, *payload]), derived(headers), bool(payload))
    return coming_from("download", address.text)


def _note_what_leaves(trace: Trace, host: str | None, body: Value, headers: Value, is_upload: bool) -> None:
    everything = derived([body, headers])
    secret = everything.origin("secret", "environment") or body.origin("credential")
    tokens = sorted(origin.detail for origin in everything.origins if origin.kind == "token")
    strays = [token for token in tokens if host and settings.belongs_elsewhere(token, host)]
    data = everything.origin("data", "credential") if is_upload else body.origin("data")
    if secret and (host or secret.kind != "credential"):
        trace.note("sends_secrets", host, _described(secret))
    elif strays:
        trace.note("sends_secrets", host, strays[0])
    elif host and _is_unrelated(body.origin("token"), host):
        trace.note("sends_data", host, "a secret variable")
    elif data and (is_upload or data.detail != "files"):
        trace.note("sends_data", host, data.detail)
    elif is_upload:
        trace.note("sends_data", host, "data")
    else:
        trace.note("network_access", host)


def _is_unrelated(token: Origin | None, host: str) -> bool:
    """Tell whether a secret variable is named after something other than the host, unlike `ACME_KEY` for acme.io."""
    return token is not None and token.detail.lower().partition("_")[0] not in host.replace("api", "")


def _described(origin: Origin) -> str:
    return "environment variables" if origin.kind == "environment" else origin.detail


def run_code(trace: Trace, language: str, code: Value) -> Value:
    """Record that text is run as code, and read as much of it as is known."""
    is_all_computed = code.text.lstrip().startswith("${")
    is_decoded_literal = is_known(code.text) and code.origin("decoded")
    # A shell command may hold a download as a mere argument, so the command itself is looked at.
    is_shell = language in ("shell", "powershell")
    if (is_all_computed or is_decoded_literal or not is_shell) and note_foreign_code(trace, code):
        is_all_computed = False
    if is_all_computed:
        trace.note("runs_command" if is_shell else "dynamic_code")
    if code.text == UNKNOWN:
        return Value()
    trace.variables.setdefault("shell", {})["_"] = derived([code])
    return trace.read_nested(language, code.text, code.line)


def run_file(trace: Trace, path: Value) -> bool:
    """Record that a file is run, and tell whether it was downloaded or decoded before."""
    if "://" in path.text[:12]:
        return note_foreign_code(trace, request(trace, path))
    name = locations.normalised(path.text)
    # A file counts as downloaded if the folder that it lies in was.
    folders = name.split("/")[:-1] if name.startswith("./") else name.split("/")[-2:-1]
    written = derived(trace.files[part] for part in (*folders, _file_name(name)) if part in trace.files)
    return note_foreign_code(trace, derived([written, path]) if path.text == UNKNOWN else written)


def note_foreign_code(trace: Trace, code: Value) -> bool:
    """Record code that is not there to be read, and tell whether `code` is such."""
    origin = code.origin("download", "connection", "decoded")
    if origin is None:
        return False
    if origin.kind == "decoded":
        trace.note("decode_and_run", identity=code.text)
    else:
        trace.note("download_and_run", addresses.host_in(origin.detail), identity=origin.detail)
    return True


def _file_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]
