"""Lay out a feed's skills as a plugin marketplace, which Claude Code and Codex both read.

The marketplace has one plugin, so that one update brings what was adopted and takes away what was removed. Each skill
lies in a folder of its own below that plugin, out of reach of the paths at which a plugin's hooks are found.
"""

import json
import re
import unicodedata
from collections.abc import Iterable

from skillpin.domain.common.names import library_name
from skillpin.domain.outlets.rendition import ServedFile
from skillpin.domain.skill.revision import REGULAR
from skillpin.domain.sources.feed_address import PLUGIN_FOLDER

LAYOUT_VERSION = 1
"""Raise it when a skill's folder gets other files, so that cached repositories are built again."""
UNNAMED = "unnamed"
"""The name of a feed that was given none."""

_LONGEST_SUFFIX = 32
_DESCRIPTION = "The skills that were approved in skillpin."
# The names with a tilde are the short forms that Windows gives to the others.
_RESERVED_NAME = re.compile(
    r"\.git(?:attributes|modules)?|\.(?:[a-z]+-)?plugin"
    r"|(?:git|gitatt|gitmod|gi7d29|gi7eba|claude|codex-|cursor)~\d+"
)


def marketplace_name(feed_name: str) -> str:
    """Return the name of a feed's marketplace and of its plugin. Feeds that share a laptop need different ones."""
    suffix = None if feed_name == UNNAMED else library_name(feed_name[:_LONGEST_SUFFIX])
    return f"skillpin-{suffix}" if suffix else "skillpin"


def plugin_id(feed_name: str) -> str:
    """Return what Claude Code and Codex call a feed's plugin."""
    name = marketplace_name(feed_name)
    return f"{name}@{name}"


def install_commands(git_url: str, plugin: str) -> dict[str, str]:
    """Return the command line that installs a feed's plugin, by the name of the agent."""
    return {
        "Claude Code": f"claude plugin marketplace add {git_url} && claude plugin install {plugin}",
        "Codex": f"codex plugin marketplace add {git_url} && codex plugin add {plugin}",
    }


def wrapping_files(feed_name: str) -> list[ServedFile]:
    """Return the files that belong to no skill. They name no version, so that clients follow the commit."""
    name = marketplace_name(feed_name)
    plugin = {"name": name, "description": _DESCRIPTION}
    marketplace = {"name": name, "owner": {"name": "skillpin"}, "plugins": [plugin | {"source": f"./{PLUGIN_FOLDER}"}]}
    texts = {
        ".gitattributes": "* -text",  # Or Git for Windows would change the line ends of reviewed files.
        ".claude-plugin/marketplace.json": json.dumps(marketplace, indent=2),
        f"{PLUGIN_FOLDER}/.claude-plugin/plugin.json": json.dumps(plugin, indent=2),
    }
    return [ServedFile(path, REGULAR, f"{text}\n".encode()) for path, text in texts.items()]


def skill_folder(name: str) -> str:
    """Return the path of a skill's folder in the repository."""
    return f"{PLUGIN_FOLDER}/skills/{name}"


def without_reserved_files(files: Iterable[ServedFile]) -> list[ServedFile]:
    """Leave out the files of a skill that would declare a plugin, or that Git would obey or refuse to check out."""
    return [file for file in files if not any(map(_is_reserved, file.path.split("/")))]


def _is_reserved(name: str) -> bool:
    """Tell whether any disk takes a name for a reserved one.

    macOS ignores case and invisible characters. Windows ignores case, a stream's name, and final dots and spaces.
    """
    if not name.isascii():
        name = "".join(character for character in name if unicodedata.category(character) != "Cf")
    folded = name.upper().casefold()
    return bool(_RESERVED_NAME.fullmatch(folded.partition(":")[0].rstrip(". ")))
