"""The address guard for the destinations of notices, with its refusals worded for them."""

from urllib.parse import urlsplit

from skillpin.errors import Refusal
from skillpin.settings import Settings
from skillpin.upstream.net.remote import checked_ips


def guarded_ips(origin: str, settings: Settings) -> tuple[str, ...]:
    """Return the IP addresses of a destination's host, or refuse a host that may not be contacted.

    `origin` leaves out the path, which may be a secret. Its scheme is `http` for any protocol without encryption.
    """
    host = urlsplit(origin).hostname
    try:
        return checked_ips(origin, settings)
    except UnicodeError:
        raise Refusal("invalid_address", "The destination's host is malformed. Check the address.") from None
    except Refusal as refusal:
        if refusal.code == "unreachable":
            raise Refusal(refusal.code, f"The name {host} does not resolve. Check the address.") from None
        if origin.startswith("http:"):
            # If the host would be refused even with TLS, report that first.
            guarded_ips(origin.replace("http:", "https:", 1), settings)
            raise Refusal(
                refusal.code,
                f"Without TLS, the network could read what is sent to {host}. "
                "Use the secure scheme, such as https:// or mailtos://, or set SKILLPIN_ALLOW_HTTP=true.",
            ) from None
        raise
