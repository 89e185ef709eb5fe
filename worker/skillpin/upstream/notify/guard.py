"""The guard on sources' addresses, for destinations."""

from urllib.parse import urlsplit

from skillpin.errors import Refusal
from skillpin.settings import Settings
from skillpin.upstream.net.remote import checked_ips


def guarded_ips(origin: str, settings: Settings) -> tuple[str, ...]:
    """`origin` has no path, which may be a secret. Its scheme is `http` for whatever is not encrypted."""
    host = urlsplit(origin).hostname
    try:
        return checked_ips(origin, settings)
    except UnicodeError:
        raise Refusal("invalid_address", "The destination's host is malformed. Check the address.") from None
    except Refusal as refusal:
        if refusal.code == "unreachable":
            raise Refusal(refusal.code, f"The name {host} does not resolve. Check the address.") from None
        if origin.startswith("http:"):
            guarded_ips(origin.replace("http:", "https:", 1), settings)  # Its refusal is the one to mend first.
            raise Refusal(
                refusal.code,
                f"Without TLS, the network could read what is sent to {host}. "
                "Use the secure scheme, such as https:// or mailtos://, or set SKILLPIN_ALLOW_HTTP=true.",
            ) from None
        raise
