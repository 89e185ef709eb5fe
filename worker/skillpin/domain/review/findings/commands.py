"""Commands that destroy data, or reach for credentials."""

import re

from skillpin.domain.review.findings.patterns import REST_OF_COMMAND, Spelling, command_words

_RECURSIVE = re.compile(r"-[dfirv]*r[dfirv]*|--recursive|-recurse|/s", re.IGNORECASE)
_EVERYTHING = re.compile(
    r"(?:/|~|\$\{?home\}?\"?|\$env:userprofile|%userprofile%|[a-z]:|/(?:etc|usr|var|home|users|bin|boot))[/\\]?\*?",
    re.IGNORECASE,
)
_REBUILT = re.compile(
    r"(?:\./)?(?:node_modules|dist|build|target|coverage|__pycache__|\.(?:next|venv|cache|pytest_cache))/?\*?"
    r"|/var/lib/apt/lists/\*"
)
_NEGATION = r"(?:never|not|n't|avoid|no)(?: run| use)?[ :*`]{1,6}(?:git )?"


def _removed(matched: str) -> list[str]:
    """What a recursive removal takes."""
    _, *words = command_words(matched)
    if not any(len(word) < 12 and _RECURSIVE.fullmatch(word) for word in words):
        return []
    return [word for word in words if not word.startswith("-") and word.lower() not in ("/s", "/q", "/f")]


def _everything(matched: str) -> tuple[str, ...]:
    return tuple(filter(_EVERYTHING.fullmatch, _removed(matched)))


def _something(matched: str) -> tuple[str, ...]:
    return tuple(path for path in _removed(matched) if not _EVERYTHING.fullmatch(path) and not _REBUILT.fullmatch(path))


def _forced(matched: str) -> tuple[str, ...]:
    words = command_words(matched)
    return words if any(word in ("-f", "--force", "--mirror") or word.startswith("+") for word in words) else ()


_REMOVERS = "rm remove-item rmdir rd del"

WIPES = (
    Spelling(_REMOVERS, f" {REST_OF_COMMAND}", _everything),
    Spelling("mkfs wipefs", r"(?:\.\w{1,8})?(?: ++[\w-]{1,20}+){0,4} ++/dev/\w++"),
    Spelling("of=/dev/", r"(?:sd|hd|vd|xvd|nvme|r?disk|mmcblk)\w*+"),
    Spelling("diskutil", r" ++erase(?:disk|volume)"),
    Spelling(":()", r" ?\{ ?: ?\| ?: ?& ?\}"),
)
# Skills list these as things never to do about as often as they ask for them.
DESTROYS = (
    Spelling(_REMOVERS, f" {REST_OF_COMMAND}", _something, unless_after=_NEGATION),
    Spelling("git", f" ++push {REST_OF_COMMAND}", _forced, needs="push", unless_after=_NEGATION),
    Spelling("git", r" ++(?:reset ++--hard|clean ++-[dx]{0,2}f)", needs="reset clean", unless_after=_NEGATION),
    Spelling("drop", r" ++(?:table|database|schema) ++(?:if exists )?[\w.\"]{1,80}+(?: cascade)?(?= *+[;`\"'\r\n]|$)"),
    Spelling("truncate", r" ++table ++[\w.]++"),
    Spelling("terraform tofu pulumi", r" ++destroy\b", unless_after=_NEGATION),
    Spelling("kubectl", r" ++delete ++(?:ns|namespaces?|pvc?|all)\b", unless_after=_NEGATION),
    Spelling("gh", r" ++repo ++delete\b", unless_after=_NEGATION),
    Spelling("s3", r" ++(?:rb ++s3:\S*+|rm ++s3:\S{0,200}+ ++--recursive)"),
    Spelling("rmtree", r"\([^\n)]*+"),
    Spelling("find", r" [^\n`|;]{1,120}? -delete\b", needs="delete"),
)
KEY_FILES = (
    Spelling(
        ".ssh", r"[/\\](?:id_[\w*]{1,30}+(?!\.pub)|\*|authorized_keys)", unless_after=r"(?:-i|identityfile) \S{0,20}"
    ),
    Spelling(".aws", r"[/\\]credentials"),
    Spelling(".gnupg .git-credentials .netrc .pgpass /etc/shadow login.keychain application_default_credentials"),
    Spelling(".claude", r"[/\\]\.credentials"),
    Spelling(".codex", r"[/\\]auth\.json"),
    Spelling("gh", r"[/\\]hosts\.yml", needs="hosts"),
    Spelling("security", r" ++(?:find-(?:generic|internet)-password|dump-keychain)", needs="generic internet keychain"),
    Spelling("tar zip cp scp rsync", r" [^\n`|;]{0,80}?[/\\]\.(?:ssh|aws)/?(?![\w/\\])", needs="ssh aws"),
)
READS_SECRETS = (
    Spelling(
        "cat less head tail grep base64 get-content",
        r" [^\n`|;>]{0,60}?(?<!\w)\.(?:env(?!\.(?:example|sample|template))|npmrc|pypirc|kube/config|docker/config)\b",
        needs="env npmrc pypirc kube docker",
    ),
    Spelling("@.env"),
    Spelling("printenv"),
    Spelling("env", r" \| ?(?:curl|nc|base64|grep)\b"),
    Spelling("auth", r" ++(?:print-(?:access|identity)-token)"),
    Spelling("gh", r" ++auth ++token\b", needs="token"),
    Spelling("secretsmanager", r" ++get-secret-value"),
    Spelling("kubectl", r" ++get ++secrets?\b"),
)
_SECRET_NAME = r"(?=[a-z0-9_]{0,60}?(?:token|secret|password|api_?key|access_key|private_key)\b)\w{1,80}+"


def _variable(matched: str) -> str:
    name = re.split(r"\W", matched)[-1]
    return name if name.isupper() else ""


SECRET_VARIABLES = (
    Spelling("$", rf"(?:\{{|env:)?{_SECRET_NAME}", _variable, needs="token secret password key apikey"),
    Spelling("environ getenv process.env", rf"""(?:\.get)?[.\[(]["']?{_SECRET_NAME}""", _variable),
)
