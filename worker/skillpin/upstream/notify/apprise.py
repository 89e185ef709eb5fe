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
from skillpin.upstream.net.remote import trusted_authorities
from skillpin.upstream.notify.guard import guarded_ips

_PROGRAM = (sys.executable, "-P", "-m", "skillpin.upstream.notify.apprise_process")
_START_SECONDS = 30


def check(url: str, settings: Settings) -> str:
    """Returns the service's name. Nothing is sent."""
    facts = _ask(url, settings, None)
    for origin in facts["origins"]:
        guarded_ips(origin, settings)
    return str(facts["service"])


def send(settings: Settings, url: str, message: Message) -> None:
    check(url, settings)
    _ask(url, settings, message)


def _ask(url: str, settings: Settings, message: Message | None) -> dict[str, Any]:
    """The address travels on standard input, never in an argument."""
    seconds = _START_SECONDS + 2 * settings.http_timeout
    request = {"url": url, "message": plain(message), "seconds": seconds}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SKILLPIN_")}
    if authorities := trusted_authorities(settings):
        environment |= {"SSL_CERT_FILE": authorities, "REQUESTS_CA_BUNDLE": authorities}
    environment["NETRC"] = os.devnull
    ran = subprocess.run(_PROGRAM, input=json.dumps(request), env=environment, capture_output=True, text=True)
    if ran.returncode:
        cause = f"was stopped, or took over {seconds} s" if ran.returncode < 0 else "crashed"
        raise Refusal("not_delivered", f"Apprise {cause}. Check the address and the service.")
    answer: dict[str, Any] = json.loads(ran.stdout.splitlines()[-1])
    if "code" in answer:
        raise Refusal(answer["code"], answer["message"].format(said=_without_parts(answer["said"], url)))
    return answer


def _without_parts(text: str, url: str) -> str:
    """Apprise quotes what it dislikes in an address, and any part of one may be a token."""
    parts = {form for part in re.split(r"[/:@?&=,#]", url.partition("://")[2]) for form in (part, unquote(part))}
    for part in sorted((part for part in parts if len(part) >= 6), key=len, reverse=True):
        text = re.sub(re.escape(part), MASK, text, flags=re.IGNORECASE)
    return text[:400]
