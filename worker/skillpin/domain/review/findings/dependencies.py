"""Other people's code that a skill brings in: by a command, or by a list of dependencies."""

import re
from collections.abc import Iterator

from skillpin.domain.review.findings.novelty import Sighting
from skillpin.domain.review.findings.patterns import REST_OF_COMMAND, Spelling, command_words
from skillpin.domain.review.findings.update import Document

_INSTALLERS = Spelling(
    "pip pip3 pipx uv poetry conda npm pnpm yarn bun brew apt apt-get dnf yum apk gem cargo go choco winget composer",
    rf"(?: ++(?:-[\w-]{{1,30}}+|tool|global)){{0,3}} ++(?:install|add|i|require)(?![\w-]){REST_OF_COMMAND}",
    needs="install add i require",
)
_RUNNERS = Spelling("npx uvx bunx dlx", r"(?: ++-[\w-]{1,30}+){0,3} ++[\w@][^\s`|;&]*+")
_VERBS = ("install", "add", "i", "require")
_VERSION = re.compile(r"(?:[=<>~!]=|[<>]|(?<=.)@(?=[\d^~v]|latest|next))")
_LIFECYCLE = re.compile(r'"((?:pre|post)?install|prepare)"\s*+:\s*+"([^\n]*+)')

_REQUIREMENT = r"[A-Za-z0-9][\w.-]*+(?: ?@ ?\S++|[+:][^\s\"']++)?"
_REQUIREMENTS = re.compile(rf"^[ \t]*+((?:-[\w-]++[ =]++)?{_REQUIREMENT})", re.MULTILINE)
_PYTHON_LIST = re.compile(r"""dependencies ?= ?\[((?:"[^"\n]*+"|'[^'\n]*+'|[^\]])*+)""")
_PYTHON_ITEM = re.compile(rf"""(?=["']({_REQUIREMENT}))(?:"[^"\n]*+"?|'[^'\n]*+'?)""")
_JSON_LIST = re.compile(r'[dD]ependencies"\s*+:\s*+\{([^}]*+)')
_JSON_ITEM = re.compile(r'"([^"\n]++(?:"\s*+:\s*+"[^"\n:/]*+[:/][^"\n]*+)?)"(?:\s*+:\s*+"[^"\n]*+")?')
_TOML_LIST = re.compile(r"dependencies\]((?:[^\n]|\n(?!\[))*+)")
_TOML_ITEM = re.compile(r"^([\w-]++) *+[=.]", re.MULTILINE)
_WHOLE = re.compile(r"(.+)", re.DOTALL)
_LISTS = (
    (r".*requirements.*\.(?:txt|in)", _WHOLE, _REQUIREMENTS),
    (r"pyproject\.toml|.*\.py", _PYTHON_LIST, _PYTHON_ITEM),
    (r"package\.json", _JSON_LIST, _JSON_ITEM),
    (r"cargo\.toml|pyproject\.toml", _TOML_LIST, _TOML_ITEM),
    (r"gemfile", _WHOLE, re.compile(r"""^[ \t]*+gem ["']([\w-]++)""", re.MULTILINE)),
    (r"go\.mod", _WHOLE, re.compile(r"^(?:require |[ \t]++)(\S++) v\d", re.MULTILINE)),
)


def install_steps(document: Document) -> Iterator[Sighting]:
    """One for each package, whatever its version, so that a longer list shows what it gained."""
    text = document.plain
    for offset, matched in _INSTALLERS.matches(text):
        tool, *words = command_words(matched.lower())
        for package in [word for word in words if word not in _VERBS and not word.startswith("-")] or [""]:
            yield Sighting((tool.removesuffix("3"), _unversioned(package)), text, offset, tool)
    for offset, matched in _RUNNERS.matches(text):
        tool, *_, package = matched.lower().split()
        yield Sighting((tool, _unversioned(package.rstrip(".,\"')"))), text, offset, tool)
    if document.name == "package.json":
        for script in _LIFECYCLE.finditer(text.content):
            yield Sighting(script[0].rstrip(", \r"), text, script.start(), f"a script that npm runs on {script[1]}")


def _unversioned(package: str) -> str:
    return package if "://" in package else _VERSION.split(package, maxsplit=1)[0]


def listed_dependencies(document: Document) -> Iterator[Sighting]:
    """A package is known by its name, and by its address if it does not come from the registry."""
    for names, lists, items in _LISTS:
        if re.fullmatch(names, document.name[-255:]):
            text = document.plain
            for found in lists.finditer(text.content):
                for item in items.finditer(text.content, *found.span(1)):
                    name = re.split(r'[\s":+]|(?<=.)@', item[1], maxsplit=1)[0]
                    yield Sighting(item[1].lower(), text, item.start(1), name)
