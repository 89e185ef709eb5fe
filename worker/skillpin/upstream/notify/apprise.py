"""Mail, chat and the rest, through Apprise.

Apprise runs in a process of its own. Its plugins each pick their hosts and open their own connections, so only there
can every connection be guarded and the whole given a deadline. It also keeps addresses out of this process's log.
"""

import json
import os
import re
import subprocess
import sys
from typing import Any
from urllib.parse import unquote

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.notices import Message
from skillpin.errors import Refusal
from skillpin.redaction import MASK
from skillpin.settings import Settings
from skillpin.upstream.net.authorities import trusted_authorities
from skillpin.upstream.notify.guard import guarded_ips

_PROGRAM = (sys.executable, "-P", "-m", "skillpin.upstream.notify.apprise_process")
_START_SECONDS = 30
_SHORTEST_TOKEN = 6


def check(url: str, settings: Settings) -> str:
    """Refuse an address that is malformed or unsafe, and return the name of its service. Nothing is sent."""
    answer = _run_apprise(url, settings, None)
    for origin in answer["origins"]:
        guarded_ips(origin, settings)
    return str(answer["service"])


def send(settings: Settings, url: str, message: Message) -> None:
    """Send a message to an Apprise address. Raise Refusal if it was not delivered."""
    check(url, settings)
    _run_apprise(url, settings, message)


def _run_apprise(url: str, settings: Settings, message: Message | None) -> dict[str, Any]:
    """Run the Apprise process and return its answer. Without a message, it only parses the address."""
    seconds = _START_SECONDS + 2 * settings.http_timeout
    # The address holds a secret, so it goes on standard input and never in an argument.
    request = json.dumps({"url": url, "message": plain(message), "seconds": seconds})
    process = subprocess.run(_PROGRAM, input=request, env=_environment(settings), capture_output=True, text=True)
    if process.returncode:
        cause = f"was stopped, or took over {seconds} s" if process.returncode < 0 else "crashed"
        raise Refusal("not_delivered", f"Apprise {cause}. Check the address and the service.")
    answer: dict[str, Any] = json.loads(process.stdout.splitlines()[-1])
    if "code" in answer:
        warnings = _mask_address_parts(answer["warnings"], url)
        raise Refusal(answer["code"], answer["message"].format(warnings=warnings))
    return answer


def _environment(settings: Settings) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SKILLPIN_")}
    environment["NETRC"] = os.devnull
    ca_file = trusted_authorities(settings)
    if ca_file:
        environment["SSL_CERT_FILE"] = ca_file
        environment["REQUESTS_CA_BUNDLE"] = ca_file
    return environment


def _mask_address_parts(text: str, url: str) -> str:
    """Mask every part of `url` that Apprise quotes in `text`, since any part may be a token."""
    parts = re.split(r"[/:@?&=,#]", url.partition("://")[2])
    spellings = {*parts, *map(unquote, parts)}
    for spelling in sorted(spellings, key=len, reverse=True):
        if len(spelling) >= _SHORTEST_TOKEN:
            text = re.sub(re.escape(spelling), MASK, text, flags=re.IGNORECASE)
    return text[:400]
