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

_LOCAL_SCHEMES = (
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
    "Apprise cannot use that address.{warnings} Write it as Apprise's manual does, such as mailtos://HOST?to=ADDRESS "
    "or slack://TOKEN/CHANNEL. For a receiver of your own, choose a webhook."
)
_NOT_DELIVERED = "The notice was not taken.{warnings} Check the address, and that the service is up."


class _WarningCollector(logging.Handler):
    """Collects Apprise's warnings, which are its only account of why something failed."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.sentences: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        sentence = f" {record.getMessage().rstrip('.')}."
        if sentence not in self.sentences:
            self.sentences.append(sentence)


def check_connection(address: object) -> None:
    """Refuse the address that a socket is about to connect or send to, unless the address guard allows it."""
    if not isinstance(address, tuple):
        raise Refusal("address_refused", "The service wants a socket on this machine. Choose a network service.")
    ips = [str(socket_address[0]) for *_, socket_address in socket.getaddrinfo(address[0], None)]
    check_destination("//the-service", ips, allow_http=True)


def _guard_connections() -> list[Refusal]:
    """Check every connection from now on. Return a list that collects the refusals, because plugins swallow errors."""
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


def _load_plugin(url: str) -> NotifyBase:
    """Return Apprise's plugin for an address. Refuse one that is malformed or would act on this machine."""
    scheme = url.partition(":")[0].lower()
    if scheme in _LOCAL_SCHEMES:
        message = f"{scheme}:// notifies the machine that skillpin runs on. Choose a network service."
        raise Refusal("invalid_address", message)
    try:
        parsed = url_to_dict(url) or {}  # type: ignore[no-untyped-call]
    except Exception:  # Each plugin parses for itself, and not all expect nonsense.
        parsed = {}
    for option in _FILE_OPTIONS:
        if option in parsed.get("qsd", ()):
            raise Refusal("invalid_address", f"The option {option}= could read this machine's files. Leave it out.")
    asset = AppriseAsset(app_id="skillpin", app_desc="skillpin", image_url_mask="", image_url_logo="", async_mode=False)
    plugin = Apprise.instantiate(url, asset) if parsed else None
    if not plugin:
        raise Refusal("invalid_address", _MALFORMED)
    plugin.redirects = False
    return plugin


def _origins(plugin: NotifyBase) -> list[str]:
    """Return the scheme and host of the server that the address names, if it names one."""
    host = _server_host(plugin)
    if not host:
        return []
    is_secure = plugin.secure and getattr(plugin, "secure_mode", None) != "insecure"
    scheme = "https" if is_secure else "http"
    return [f"{scheme}://{host}"]


def _server_host(plugin: NotifyBase) -> str | None:
    """Return the host in the address. A hosted service has none: its address holds a token in that place."""
    smtp_host: str | None = getattr(plugin, "smtp_host", None)
    if smtp_host:
        return smtp_host
    takes_host = plugin.protocol and any("{host}" in template for template in plugin.templates)
    is_hosted = getattr(plugin, "mode", None) == "cloud"
    if takes_host and not is_hosted:
        return str(plugin.host or "")
    return None


def _handle(request: dict[str, Any]) -> dict[str, Any]:
    refusals = _guard_connections()
    plugin = _load_plugin(request["url"])
    if request["message"]:
        sender = Apprise(plugin, plugin.asset)
        is_delivered = sender.notify(**request["message"], body_format=NotifyFormat.TEXT)
        if not is_delivered and refusals:
            raise refusals[0]
        if not is_delivered:
            raise Refusal("not_delivered", _NOT_DELIVERED)
    return {"service": str(plugin.service_name), "origins": _origins(plugin)}


def main() -> None:
    """Handle the request on standard input, and print the answer."""
    request = json.load(sys.stdin)
    signal.alarm(request["seconds"])  # The deadline holds even if the worker is killed.
    warnings = _WarningCollector()
    logging.getLogger("apprise").addHandler(warnings)
    try:
        answer = _handle(request)
    except Refusal as refusal:
        answer = {"code": refusal.code, "message": refusal.message, "warnings": "".join(warnings.sentences)}
    print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
