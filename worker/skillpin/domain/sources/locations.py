"""Find the repository, the ref and the folder in a URL's path, query and fragment.

Forges and package managers each spell these their own way. A part that is not understood raises ValueError, because
dropping it would read other content than the person meant.
"""

import re
from dataclasses import dataclass, replace
from urllib.parse import unquote

# Pages that show a ref, as in OWNER/REPO/tree/REF/PATH.
_REF_PAGES = ("tree", "blob", "raw", "src", "blame", "edit", "commit", "commits", "releases", "tags", "archive")
_FILE_PAGES = ("blob", "raw", "blame", "edit")
# Pages about the repository as a whole.
_OVERVIEW_PAGES = ("issues", "pulls", "actions", "pipelines", "branches", "discussions", "security", "settings")
# Pages that list refs or commits, when nothing follows their name.
_LIST_PAGES = ("releases", "tags", "commits")
# Pages whose content is on no ref that the address names.
_UNREADABLE_PAGES = ("pull", "merge_requests", "pullrequest", "pull-requests", "compare", "wiki", "wikis")
# Gitea puts the kind of ref first, as in OWNER/REPO/src/branch/REF/PATH.
_GITEA_REF_TYPES = {"branch": "heads", "tag": "tags", "commit": ""}
# Azure DevOps puts it into the query, as in version=GBmain.
_AZURE_REF_TYPES = {"GB": "heads", "GT": "tags", "GC": ""}

_REF_KEYS = {"ref": "", "at": "", "rev": "", "commit": "", "branch": "heads", "head": "heads", "tag": "tags"}
_PATH_KEYS = ("path", "subdirectory", "subpath", "dir")
# These change only how a page looks, or say where a link came from.
_DISPLAY_KEYS = re.compile(r"tab|plain|raw|inline|display|blame|fileviewer|anchor|_a|line\w*|ts|w|depth|utm_\w+")
_ANCHOR = re.compile(r"readme|top|L\d+(C\d+)?(-L?\d+(C\d+)?)?|lines-[\d:,]+")
_ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar|tar\.gz|tar\.bz2)$")
_MAX_GUESSES = 3


@dataclass(frozen=True)
class Location:
    """One way to read an address: a repository, and perhaps a place in it."""

    repository: list[str]
    """The segments of the repository's path."""
    browsed: str = ""
    """The REF/PATH of a page. A ref may hold slashes, so only the repository's refs can split it."""
    ref_type: str = ""
    """Whether the ref in `browsed` is known to be one of the "heads" or the "tags"."""
    ref: str = ""
    subpath: str = ""
    shows_file: bool = False
    """Whether the page shows a document, so that a fragment is a place in that document."""


def read_path(path: str, host: str, provider: str) -> list[Location]:
    """Return the ways to read a URL's decoded path, the likeliest first."""
    segments = _segments(path)
    certain = _read_known_layout(segments, host)
    if certain:
        return [certain]
    marked = _read_at_marker(segments, host)
    if marked and (marked.repository == segments or "-" in segments or host == "github.com"):
        return [marked]
    # On an unknown server, `projects`, `src` or `tree` may mark a page or be a part of the repository's path.
    if marked:
        return [marked, Location(segments)]
    readings = [_read_page(segments[:at], segments[at:]) for at in _page_positions(segments, provider)]
    readings.append(Location(segments))
    if provider != "gitlab" and len(segments) == 3 and segments[2] in (*_OVERVIEW_PAGES, *_LIST_PAGES):
        readings.append(Location(segments[:2]))  # It comes after the path, since a repository may have such a name.
    repository, separator, subpath = path.strip("/").partition("//")
    if separator:
        readings.append(Location(_segments(repository), subpath=subpath))
    return readings


def apply_parameters(location: Location, query: str, fragment: str) -> Location:
    """Add the ref and the folder that a URL's query and fragment name."""
    parameters = _parse_query(query)
    is_anchor = location.shows_file or "tab" in dict(parameters) or _ANCHOR.fullmatch(fragment)
    if not is_anchor:
        parameters += _parse_fragment(fragment)
    for key, value in parameters:
        location = _apply_parameter(location, key, value)
    return location


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment]


def _read_known_layout(segments: list[str], host: str) -> Location | None:
    """Read a path whose host or `.git` suffix says where the repository's part ends."""
    if host == "raw.githubusercontent.com":
        return _read_page(segments[:2], ["raw", *segments[2:]])
    if host == "github.com" and len(segments) > 2 and "@" not in segments[1]:
        return _read_page_or_folder(segments[:2], segments[2:])
    if segments[-1].endswith(".git"):
        return Location(segments)
    return None


def _read_at_marker(segments: list[str], host: str) -> Location | None:
    """Read a path by the first segment that some forge or tool uses to mark the end of the repository's part."""
    for at, segment in enumerate(segments):
        before = segments[:at]
        after = segments[at + 1 :]
        name, _, ref = segment.partition("@")
        if ref and (name.endswith(".git") or (host == "github.com" and at == 1)):  # pip and GitHub Actions
            return Location([*before, name], ref="/".join([ref, *after]))
        if segment == "-" and before:  # GitLab
            return _read_page(before, after)
        if segment == "+" and before:  # Gitiles
            return _read_page(before, ["tree", *after])
        if segment == "_git" and after:  # Azure DevOps
            return _read_page(segments[: at + 2], after[1:])
        if segment in ("projects", "users") and len(after) > 2 and after[1] == "repos":
            return _read_bitbucket_server(before, segment, after)
        if segment.endswith(".git") and after[:1] not in (["-"], ["+"]):
            return _read_page_or_folder([*before, segment], after)
    return None


def _read_bitbucket_server(prefix: list[str], owner_kind: str, segments: list[str]) -> Location:
    """Read `projects/KEY/repos/NAME/browse/PATH`, whose repository is cloned from `scm/key/NAME`."""
    owner, _, name, *page = segments
    if owner_kind == "users":
        owner = f"~{owner}"
    repository = [*prefix, "scm", owner.lower(), name]
    if page[:1] in (["browse"], ["raw"]):
        return _with_subpath(Location(repository), "/".join(page[1:]))
    return _read_page(repository, page)


def _page_positions(segments: list[str], provider: str) -> list[int]:
    """Return the positions at which a page's name may stand, the likeliest first."""
    usual_pages = _REF_PAGES if provider == "github" else ("tree", "blob")
    other_pages = ("src", "raw", "blame", "commit", "commits") if provider == "git" else ()
    # OWNER/REPO is the usual depth, so a repository named `tree` is not mistaken for the page.
    candidates = range(2, len(segments) - 1)
    positions = [at for at in candidates if segments[at] in usual_pages]
    if len(segments) > 2 and segments[1] == "tree":
        positions.append(1)
    positions += [at for at in candidates if segments[at] in other_pages]
    if provider == "git":
        positions += [at for at in candidates if _is_release_page(segments[at:])]
    return positions[:_MAX_GUESSES]


def _is_release_page(page: list[str]) -> bool:
    """Tell whether segments are `releases/tag/TAG` or `archive/REF.zip`. Either word alone may well name a group."""
    if page[0] == "archive":
        return bool(_ARCHIVE_SUFFIX.search(page[-1]))
    return page[:2] == ["releases", "tag"] and len(page) > 2


def _read_page_or_folder(repository: list[str], rest: list[str]) -> Location:
    if rest[0] in (*_REF_PAGES, *_OVERVIEW_PAGES, *_UNREADABLE_PAGES):
        return _read_page(repository, rest)
    return _with_subpath(Location(repository), "/".join(rest))


def _read_page(repository: list[str], page: list[str]) -> Location:
    """Read the segments that follow the repository in the address of a page."""
    if not page or page[0] in _OVERVIEW_PAGES or page == ["merge_requests"]:
        return Location(repository)
    kind, *rest = page
    if kind not in _REF_PAGES:
        raise ValueError(f"its page {_quoted(kind)} shows no branch, tag or commit")
    ref_type = ""
    if kind in ("src", "raw", "blame", "commits", "releases") and len(rest) > 1 and rest[0] in _GITEA_REF_TYPES:
        ref_type = _GITEA_REF_TYPES[rest.pop(0)]
    if kind == "archive" and rest:
        rest = _ref_of_archive(rest)
    shows_file = len(rest) > 1 and _is_file(rest[-1], kind)
    if shows_file:
        rest.pop()  # It is most likely SKILL.md, and its folder is meant.
    return Location(repository, "/".join(rest), ref_type, shows_file=shows_file)


def _ref_of_archive(segments: list[str]) -> list[str]:
    """Return the ref in GitHub's `REF.zip` or GitLab's `REF/NAME-REF.zip`."""
    *folders, file_name = segments
    stem = _ARCHIVE_SUFFIX.sub("", file_name)
    if folders and stem.endswith("-" + "-".join(folders)):
        return folders
    return [*folders, stem]


def _is_file(name: str, page_kind: str = "") -> bool:
    """Guess from its name whether a path is a file. Outside a file's page, `v1.2` may well be a folder."""
    if page_kind in _FILE_PAGES:
        return "." in name[1:]
    return name.lower().endswith(".md")


def _parse_query(query: str) -> list[tuple[str, str]]:
    pairs = (part.partition("=") for part in query.split("&") if part)
    return [(unquote(key), unquote(value)) for key, _, value in pairs]


def _parse_fragment(fragment: str) -> list[tuple[str, str]]:
    """Turn npm's `#REF`, Docker's `#REF:PATH`, pnpm's `#path:PATH` and pip's `#KEY=VALUE` into parameters."""
    parameters = []
    for part in fragment.split("&"):
        if "=" in part:
            parameters += _parse_query(part)
            continue
        ref, separator, path = unquote(part).partition(":")
        if ref == "path" and separator:
            ref = ""
        parameters += [("ref", ref), ("path", path)]
    return parameters


def _apply_parameter(location: Location, key: str, value: str) -> Location:
    if key in _REF_KEYS:
        return _with_ref(location, value, _REF_KEYS[key])
    if key in _PATH_KEYS:
        return _with_subpath(location, value)
    if key == "version" and value[:2] in _AZURE_REF_TYPES:
        return _with_ref(location, value[2:], _AZURE_REF_TYPES[value[:2]])
    if key == "ref_type" and value in ("heads", "tags", ""):
        return replace(location, ref_type=value)
    if _DISPLAY_KEYS.fullmatch(key):
        return location
    raise ValueError(f"its parameter {_quoted(key)} is not understood, so leave that out")


def _with_ref(location: Location, ref: str, ref_type: str) -> Location:
    if not ref or ref == location.ref or f"{location.browsed}/".startswith(f"{ref}/"):
        return location
    if re.match(r"[0-9a-f]{40}(/|$)", location.browsed):
        return location  # Bitbucket's link to a commit also names the branch that it was reached from.
    if location.ref or location.browsed:
        raise ValueError("it names a second ref after its ? or #, so leave one of them out")
    if ref_type == "tags":
        return replace(location, browsed=ref, ref_type=ref_type)
    return replace(location, ref=ref)


def _with_subpath(location: Location, path: str) -> Location:
    segments = _segments(path)
    if not segments:
        return location
    if location.subpath:
        raise ValueError("it names two folders, so leave one of them out")
    shows_file = _is_file(segments[-1])
    if shows_file:
        segments.pop()
    return replace(location, subpath="/".join(segments), shows_file=shows_file)


def _quoted(word: str) -> str:
    """Quote a part of an address for a message, unless it could be a token."""
    return f'"{word}"' if re.fullmatch(r"[A-Za-z_-]{1,16}", word) else "with an unknown name"
