"""Addresses, hosts and refs as people paste them. Nothing is contacted."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from skillpin.domain.sources.address import Provider, is_same_host, parse_address, parse_host, stored_address
from skillpin.domain.sources.refs import clean_ref, names_to_ask
from skillpin.errors import Refusal
from skillpin.upstream.git.ref_lists import ls_refs_request

SEEDS = [
    b"acme/skills",
    b"git@example.com:group/sub/skills.git",
    b"https://user:secret-token@example.com:8443/acme/skills/",
    b"https://example.com/group/sub/kit/-/tree/release/1.0/skills?ref_type=tags",
    b"https://www.github.com/Acme/Skills/blob/main/skills/a/SKILL.md",
    b"git+ssh://git@[::1]:22/acme/caf%C3%A9",
    b"file:///srv/git/skills",
    b"refs/heads/feature/x",
]
WORDS = [
    *(
        b"://",
        b".git",
        b"/-/",
        b"/tree/",
        b"/releases/tag/",
        b"%2e",
        b"/.git",
        b"/...git",
        b"%20",
        b"%2F",
        b"%00",
        b"%25",
        b"%ff",
        b"..",
        b"@",
    ),
    *(b"github.com", b"gitlab.com", b"www.", b"xn--", b":0", b":443", b"refs/heads/", b"refs/tags/", b"HEAD", b".lock"),
    *(char.encode() for char in "\xdf\xa0\u3002\uff0f\u202e"),
]


def check(data):
    text = data.decode(errors="surrogateescape")  # As arguments arrive.
    with suppress(Refusal):
        check_ref(clean_ref(text))
    with suppress(Refusal):
        host = parse_host(text)
        assert attempt(parse_host, host) == host.removesuffix(":443")
    for provider in (None, Provider.GITHUB, Provider.GITLAB):
        if address := attempt(parse_address, text, provider):
            check_address(address)


def attempt(parse, *args):
    with suppress(Refusal):
        return parse(*args)


def check_ref(ref):
    assert not re.search(r"^-|[\0- \x7f~^:?*\[\\]|\.\.", ref), "Git takes it for a ref and nothing else"
    assert attempt(clean_ref, ref) == ref, "what is stored means the same when it is given again"


def check_address(address):
    parts = urlsplit(address.url)
    assert re.fullmatch(r"[!-~]+", address.url)
    assert (parts.netloc, parts.username, parts.query, parts.fragment) == (address.host, None, "", "")
    assert not {".", ".."} & set(parts.path.split("/"))
    assert stored_address(address.url, address.provider).key == address.key
    if not address.is_local:
        assert address.name not in ("", ".", "..")
        assert is_same_host(address.url, address.web_url)
    if len(address.url) < 1024:
        again = attempt(parse_address, address.url, address.provider)
        assert again, "the address that is shown can be pasted"
        assert (again.url, again.login) == (address.url, None)
    assert ls_refs_request(names_to_ask(None, address.browsed)).endswith(b"0000")
