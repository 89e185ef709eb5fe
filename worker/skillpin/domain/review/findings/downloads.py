"""Code that is run although it is not there to be read: downloaded, or decoded."""

import re
from collections.abc import Iterator

from skillpin.domain.review.findings.novelty import Sighting
from skillpin.domain.review.findings.patterns import Spelling, followed_by, wording
from skillpin.domain.review.findings.update import Document
from skillpin.domain.review.powers.text import Text

_COMMANDS = "curl wget iwr irm invoke-webrequest invoke-restmethod"
_CALLS = "urlopen urlretrieve requests.get httpx.get downloadstring downloadfile fetch"
_FETCH_WORDS = "curl wget iwr irm webrequest restmethod urlopen requests httpx downloadstring fetch"
_FETCH = f"(?:{'|'.join(map(re.escape, f'{_COMMANDS} {_CALLS}'.split()))})\\b"
_SHELL = r"(?:(?:ba|z|da|k|c|tc|fi|a)?sh|pwsh|powershell|iex|invoke-expression|source|\$\{?shell)"
_INTERPRETER = r"(?:python[\d.]{0,5}|node|perl|ruby|php)"
_FOLDER = r"(?:[\w.~/-]{0,60}/)?"
_AS_ANOTHER = (
    r"(?:(?:sudo|doas|env|command|exec|xargs|busybox) ++(?:-\S{1,20} ++(?:root ++)?){0,4}|\w{1,40}+=\S{0,80}+ ++){0,6}"
)
# An interpreter that is given a program of its own takes the pipe as data, unless that program runs it.
_RUNS_INPUT = (
    rf"(?:{_SHELL}(?:\.exe)?(?![\w-]|\.\w)"
    rf"""|{_INTERPRETER}(?= *+(?:$|[\r\n`"');&|#]|-(?![\w-]))|[^\n|]{{0,100}}\b(?:exec|eval)\())"""
)
_INTO_A_SHELL = rf"""(?:\|(?!\|)[^|`\n]{{1,200}}+){{0,4}}?\|&?\s*+["']?{_AS_ANOTHER}{_FOLDER}{_RUNS_INPUT}"""
_ARGUMENTS = r"[^|`\n]*+"
_ADDRESS = re.compile(r"[$/<%]|\w\.\w|\d{8}")
_TOKEN = re.compile(r"""[^\s"'`(),;|]+""")
_VARIABLE = re.compile(r"\$\{?(\w{1,60})")
_ASSIGNED_ADDRESS = re.compile(r"""\b(\w{1,60}+) ?= ?["']?(https?://[^\s"'`;]*+)""")
_ASSIGNED_TO = re.compile(r"""\b(\w{1,40}+) ?= ?(?:await |["$(]{1,3}|[\w.]{1,20}\.)?$""")
_SAVED_AS = re.compile(
    r"""(?:\s-[a-z]{0,6}o|\s--output(?:-document)?|\s-outfile|>|,)[ =]{0,9}+["']?([^\s"'`;&|(),]++)"""
)
_URL = re.compile(r"""://[^\s"'`;&|()?#]*+""")
_RUN = re.compile(
    rf"(?:(?<![\w.-])(?:{_SHELL}|{_INTERPRETER}|start-process|chmod ++(?:[ugoa]{{0,3}}\+r?w?x|0?7\d\d))"
    r"""(?: ++-\w{1,20}+){0,4} ++(?:< *+)?|\b(?:eval|exec)[ (]|(?:[\n;&`]|\bsudo ) *+(?:\. ++|(?=[.~]?[/\\])))"""
    r"""["']?([^\s"'`;&|(),]{1,200}+)"""
)


def _addresses(matched: str) -> tuple[str, ...]:
    """The prose and the flags around a download may change. Where it comes from may not."""
    return tuple(token.rstrip(".") for token in _TOKEN.findall(matched) if _ADDRESS.search(token))


def _addresses_or_wording(matched: str) -> tuple[str, ...]:
    return _addresses(matched) or (wording(matched),)


_PIPED = Spelling(_COMMANDS, followed_by(_ARGUMENTS, _INTO_A_SHELL))
_SUBSTITUTION = (
    r"""(?: ++-[\w-]{1,20}+){0,4} *+(?:<{1,3} *+)?["']?(?:[<$]\(|(?<=[c"l])`|(?<=-c )`)"""
    f" *+{_FOLDER}{_FETCH}{_ARGUMENTS}"
)
_WRAPPED = (
    Spelling(
        "sh bash zsh dash ksh fish source eval python python3 node ruby perl",
        rf"(?: ++-e)?{_SUBSTITUTION}",
        needs=_FETCH_WORDS,
    ),
    Spelling(".", rf" <\( *+{_FETCH}{_ARGUMENTS}", needs="curl wget"),
    Spelling(
        "exec eval iex invoke-expression scriptblock]::create",
        rf"""(?: *+\(| ++["$]{{1,2}}\()[^\n`;]{{0,100}}?\b{_FETCH}{_ARGUMENTS}""",
        needs=_FETCH_WORDS,
    ),
    Spelling("deno uv pipx", r" ++run(?: ++-[\w=-]{1,40}+){0,6} ++https?://[^\s`]*+"),
    Spelling("downloadstring", followed_by(_ARGUMENTS, _INTO_A_SHELL)),
)
_FETCHES = (Spelling(_COMMANDS, r"(?:[^\n`;&]|&(?![&\s]))*+"), Spelling(_CALLS, r"\([^\n`;]*+"))


def run_at_once(document: Document) -> Iterator[Sighting]:
    text = document.plain
    found = [(offset, key) for offset, matched in _PIPED.matches(text) if (key := _addresses(matched))]
    found += ((at, _addresses_or_wording(matched)) for way in _WRAPPED for at, matched in way.matches(text))
    assigned = _assigned_addresses(text) if found else {}
    for offset, key in found:
        yield Sighting((key, _resolved(key, assigned)), text, offset)


def saved_and_run(document: Document) -> Iterator[Sighting]:
    """A download into a file or a variable that a later command runs."""
    text = document.plain
    last_run: dict[str, int] | None = None
    for offset, matched in (match for way in _FETCHES for match in way.matches(text)):
        if names := _saved_names(text, offset, matched.lower()):
            if last_run is None:
                last_run = {name: run.start(1) for run in _RUN.finditer(text.lowered) for name in _run_names(run[1])}
                assigned = _assigned_addresses(text)
            if any(last_run.get(name, -1) > offset for name in names):
                key = _addresses_or_wording(matched)
                yield Sighting((key, _resolved(key, assigned)), text, offset)


def _assigned_addresses(text: Text) -> dict[str, int]:
    """A digest of every address that each variable is given."""
    digests: dict[str, int] = {}
    for name, address in _ASSIGNED_ADDRESS.findall(text.content):
        digests[name] = hash((digests.get(name), address))
    return digests


def _resolved(key: tuple[str, ...], assigned: dict[str, int]) -> tuple[int | None, ...]:
    return tuple(assigned.get(name) for token in key for name in _VARIABLE.findall(token))


def _saved_names(text: Text, offset: int, command: str) -> set[str]:
    paths = _SAVED_AS.findall(command)
    if command.startswith("wget") or any("://" in path for path in paths) or command.rstrip().endswith("o"):
        paths += _URL.findall(command)
    if "=" in (before := text.before(offset)[-70:]):
        paths += _ASSIGNED_TO.findall(before.lower())
    return set(map(_file_name, paths)) - {"", "-", "null"}


def _run_names(operand: str) -> tuple[str, str]:
    """As a file, and as a variable such as `response.text`."""
    return _file_name(operand), operand.removesuffix(".text").removesuffix(".content").removesuffix(".read")


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].strip("${}.")


DECODED_AND_RUN = (
    Spelling("base64 base32 xxd", followed_by(r" ++(?:-d|--decode|-r)[^|`\n]*+", _INTO_A_SHELL)),
    Spelling(
        "exec eval iex invoke-expression",
        r"""(?: *+\(| ++"?\$\()[^\n`;]{0,100}?"""
        r"\b(?:b64decode|atob|frombase64string|fromhex|base64 ++(?:-d|--decode))\b",
    ),
    Spelling(
        "powershell pwsh", r"(?:\.exe)?(?: ++[\w-]{1,20}+){0,6}? ++-e(?:nc|ncodedcommand)? ++[a-z0-9+/=]{16,}+", str
    ),
)
