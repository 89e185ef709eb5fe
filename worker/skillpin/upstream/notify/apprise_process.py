"""The process in which Apprise runs: one JSON request on standard input, one JSON answer on standard output."""

import json
import logging
import signal
import socket
import sys
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat
from apprise.plugins import url_to_dict

from skillpin.domain.sources.address import check_destination
from skillpin.errors import Refusal

_LOCAL = (
    "blink1",
    "cups",
    "cupss",
    "dbus",
    "gio",
    "glib",
    "gnome",
    "growl",
    "kde",
    "macosx",
    "qt",
    "syslog",
    "windows",
)
_FILE_OPTIONS = ("template", "keyfile", "subfile", "pgpkey", "pgppub", "pgpprv")
_MALFORMED = (
    "Apprise cannot use that address.{said} Write it as Apprise's manual does, such as mailtos://HOST?to=ADDRESS "
    "or slack://TOKEN/CHANNEL. For a receiver of your own, choose a webhook."
)


class _Complaints(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.said: dict[str, None] = {}

    def emit(self, record: logging.LogRecord) -> None:
        self.said[f" {record.getMessage().rstrip('.')}."] = None


def check_connection(address: object) -> None:
    """Given what a socket is about to connect or send to."""
    if not isinstance(address, tuple):
        raise Refusal("address_refused", "The service wants a socket on this machine. Choose a network service.")
    ips = [str(found[4][0]) for found in socket.getaddrinfo(address[0], None)]
    check_destination("//the-service", ips, allow_http=True)


def _guard_connections() -> list[Refusal]:
    """Plugins swallow errors, so refusals are also collected in the list that is returned."""
    refusals = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto"):
            try:
                check_connection(arguments[1])
            except Refusal as refusal:
                refusals.append(refusal)
                raise PermissionError(refusal.message) from None

    sys.addaudithook(hook)
    return refusals


def _plugin(url: str) -> NotifyBase:
    if (scheme := url.partition(":")[0].lower()) in _LOCAL:
        message = f"{scheme}:// notifies the machine that skillpin runs on. Choose a network service."
        raise Refusal("invalid_address", message)
    try:
        parsed = url_to_dict(url) or {}  # type: ignore[no-untyped-call]
    except Exception:  # Each plugin parses for itself, and not all expect nonsense.
        parsed = {}
    if option := next((name for name in _FILE_OPTIONS if name in parsed.get("qsd", ())), None):
        raise Refusal("invalid_address", f"The option {option}= could read this machine's files. Leave it out.")
    asset = AppriseAsset(app_id="skillpin", app_desc="skillpin", image_url_mask="", image_url_logo="", async_mode=False)
    if not parsed or not (plugin := Apprise.instantiate(url, asset)):
        raise Refusal("invalid_address", _MALFORMED)
    plugin.redirects = False
    return plugin


def _origins(plugin: NotifyBase) -> list[str]:
    """The server, where the address names one. For a hosted service, its place in the address holds a token."""
    host = getattr(plugin, "smtp_host", None)
    if not host and plugin.protocol and any("{host}" in template for template in plugin.templates):
        host = getattr(plugin, "mode", None) != "cloud" and plugin.host
    secure = plugin.secure and getattr(plugin, "secure_mode", None) != "insecure"
    return [f"{'https' if secure else 'http'}://{host}"] if host else []


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    refusals, plugin = _guard_connections(), _plugin(request["url"])
    if message := request["message"]:
        sender = Apprise(plugin, plugin.asset)
        if not sender.notify(**message, body_format=NotifyFormat.TEXT):
            advice = "Check the address, and that the service is up."
            raise refusals[0] if refusals else Refusal("not_delivered", f"The notice was not taken.{{said}} {advice}")
    return {"service": str(plugin.service_name), "origins": _origins(plugin)}


def main() -> None:
    request = json.load(sys.stdin)
    signal.alarm(request["seconds"])  # The deadline holds even if the worker is killed.
    logging.getLogger("apprise").addHandler(complaints := _Complaints())
    try:
        answer = _answer(request)
    except Refusal as refusal:
        answer = {"code": refusal.code, "message": refusal.message, "said": "".join(complaints.said)}
    print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
