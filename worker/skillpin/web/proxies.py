"""Checking FORWARDED_ALLOW_IPS, the reverse proxies whose word Uvicorn takes for a visitor's address."""

from ipaddress import ip_network


def proxy_warnings(allowed: str) -> list[str]:
    """Return a warning for each entry that is unsafe, or that Uvicorn would silently never match."""
    warnings = []
    for entry in filter(None, map(str.strip, allowed.split(","))):
        if entry == "*":
            warnings.append("FORWARDED_ALLOW_IPS=* lets any visitor forge their address. Give the proxy's address.")
            continue
        try:
            ip_network(entry)
        except ValueError:
            warnings.append(
                f"{entry} in FORWARDED_ALLOW_IPS matches nothing. Give an IP address, or a network such as 10.0.0.0/8."
            )
    return warnings
