"""What library functions that shape text and paths or read variables do, and what an unknown function may do."""

import re
from collections.abc import Callable

from skillpin.domain.review.powers.catalogue import locations
from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.call import Call
from skillpin.domain.review.powers.code.encodings import decoded_base64, decoded_hex
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import (
    OriginKind,
    Value,
    coming_from,
    derived,
    is_known,
    joined,
    spread,
)

# What the name of an unknown function says that it does with an address or a path.
_SENDING_NAME = re.compile("send|post|upload|submit|publish|push|report")
_FETCHING_NAME = re.compile("read|load|fetch|clone|request|connect|retrieve|goto|from_url|copy|install")
_FORMAT_FIELD = re.compile(r"(?<!\$)\{(\w*)\}")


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


def opaque(trace: Trace, call: Call) -> Value:
    """Return something that holds nothing of the arguments, such as their length."""
    return Value()


def same_value(trace: Trace, call: Call) -> Value:
    return call.argument(0)._replace(key="") if call.arguments else Value(".")


def same_as_owner(trace: Trace, call: Call) -> Value:
    return call.owner


def home_folder(trace: Trace, call: Call) -> Value:
    return Value("~")


def folder(path: str) -> Callable[[Trace, Call], Value]:
    """Return the meaning of a call that gives the path of a well-known folder."""
    return lambda trace, call: Value(path)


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
