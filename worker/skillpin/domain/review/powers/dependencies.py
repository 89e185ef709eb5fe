"""Read the lists of other people's code that a skill brings in."""

import re
from collections.abc import Iterator
from itertools import islice

from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.evidence import MOST_LISTED, Evidence

_REQUIREMENT = r"[A-Za-z0-9][\w.-]*+(?: ?@ ?\S++|[+:][^\s\"']++)?"
_REQUIREMENTS = re.compile(rf"^[ \t]*+((?:-[\w-]++[ =]++)?{_REQUIREMENT})", re.MULTILINE)
_PYTHON_LIST = re.compile(r"""dependencies ?= ?\[((?:"[^"\n]*+"|'[^'\n]*+'|[^\]])*+)""")
_PYTHON_ITEM = re.compile(rf"""(?=["']({_REQUIREMENT}))(?:"[^"\n]*+"?|'[^'\n]*+'?)""")
_JSON_LIST = re.compile(r'(?:[dD]ependencies|"overrides|"resolutions)"\s*+:\s*+\{([^}]*+)')
_JSON_ITEM = re.compile(r'"([^"\n]++(?:"\s*+:\s*+"[^"\n:/]*+[:/][^"\n]*+)?)"(?:\s*+:\s*+"[^"\n]*+")?')
_TOML_LIST = re.compile(r"dependencies\]((?:[^\n]|\n(?!\[))*+)")
_TOML_ITEM = re.compile(r"^([\w-]++) *+[=.]", re.MULTILINE)
_WHOLE = re.compile(r"(.+)", re.DOTALL)
# The names of a kind of file, what finds its lists, and what finds the items of a list.
_LISTS = (
    (r".*requirements.*\.(?:txt|in)", _WHOLE, _REQUIREMENTS),
    (r"pyproject\.toml|.*\.py", _PYTHON_LIST, _PYTHON_ITEM),
    (r"package\.json", _JSON_LIST, _JSON_ITEM),
    (r"cargo\.toml|pyproject\.toml", _TOML_LIST, _TOML_ITEM),
    (r"gemfile", _WHOLE, re.compile(r"""^[ \t]*+gem ["']([\w-]++)""", re.MULTILINE)),
    (r"go\.mod", _WHOLE, re.compile(r"^(?:require |[ \t]++)(\S++) v\d", re.MULTILINE)),
)
_REGISTRY_FILES = re.compile(
    r".*requirements.*\.txt|\.(?:npmrc|yarnrc(?:\.yml)?|condarc)|pip\.(?:conf|ini)|(?:uv|pyproject)\.toml"
)
_REGISTRY = re.compile(
    r"""(?:registry(?:server)?|index[-_]url|find-links|^-i|^url)[ =:"']{1,6}(https?://\S++)""", re.MULTILINE
)


def read(document: Document) -> Iterator[Evidence]:
    return islice(_dependencies(document), MOST_LISTED)


def _dependencies(document: Document) -> Iterator[Evidence]:
    """A package is known by its name, and by its address if it does not come from the registry."""
    text = document.plain
    if _REGISTRY_FILES.fullmatch(document.name[-255:]):
        for registry in _REGISTRY.finditer(text.lowered):
            host = addresses.host_in(registry[1].rstrip("\"'"))
            line = text.line_at(registry.start())
            yield Evidence("redirects_source", line, host, "takes packages from another place", is_runnable=True)
    for names, lists, items in _LISTS:
        if re.fullmatch(names, document.name[-255:]):
            for found in lists.finditer(text.content):
                for item in items.finditer(text.content, *found.span(1)):
                    name = re.split(r'[\s":+]|(?<=.)@', item[1], maxsplit=1)[0]
                    yield Evidence("new_dependency", text.line_at(item.start(1)), name, "", item[1].lower(), True)
