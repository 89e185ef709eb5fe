"""What library functions that use the network do."""

from collections.abc import Sequence

from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.call import Call
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import (
    Value,
    coming_from,
    derived,
    spread,
)

_ADDRESS_KEYS = ("url", "uri", "host", "hostname", "base_url", "baseURL", "fullurl")
_BODY_KEYS = ("data", "json", "body", "files", "content", "form")
_HEADER_KEYS = ("headers", "auth", "cookies")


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
