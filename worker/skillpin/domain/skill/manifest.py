"""A skill's name and description, as its SKILL.md gives them."""

from dataclasses import dataclass

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.names import LONGEST_NAME, library_name
from skillpin.domain.common.problems import Invalid, Problem
from skillpin.domain.skill.frontmatter import Frontmatter, read_frontmatter

LONGEST_DESCRIPTION = 1024


@dataclass(frozen=True)
class Manifest:
    """A problem of severity `error` makes the skill invalid; its name may be known all the same."""

    name: str | None
    description: str
    problems: tuple[Problem, ...]


def read_manifest(data: bytes, folder: str, repository: str, limits: Limits) -> Manifest:
    """`folder` is the name of the skill's folder: empty at the root of `repository`."""
    name, description = None, ""
    problems: list[Problem] = []
    try:
        frontmatter = read_frontmatter(data, limits)
        problems += frontmatter.warnings
        name = _name(frontmatter, folder, repository, problems)
        description = _description(frontmatter, problems)
    except Invalid as invalid:
        problems.insert(0, invalid.problem)
    return Manifest(name, description, tuple(problems))


def _name(frontmatter: Frontmatter, folder: str, repository: str, problems: list[Problem]) -> str:
    value, line = frontmatter.fields.get("name", ""), frontmatter.lines.get("name", 1)
    written = value.strip() if isinstance(value, str) else str(value)
    own = library_name(written) if isinstance(value, str) else None
    name = own or library_name(folder or repository)
    rule = f"1 to {LONGEST_NAME} of a-z, 0-9 and inner hyphens"
    if not name:
        raise Invalid("invalid_name", f"Neither `name:` nor the folder gives a name. Write one of {rule}.", line)
    if not written:
        message = f"There is no name, so the folder's serves. Add `name: {name}`."
        problems.append(Problem.warning("no_name", message, line))
    elif name != written:
        message = f"A name is {rule}, so {written[:100]!r} is read as {name}."
        problems.append(Problem.warning("name_normalized", message, line))
    if own and folder and own != library_name(folder):
        message = f"The name {own} differs from its folder, {folder}. Rename one of the two."
        problems.append(Problem.warning("name_mismatch", message, line))
    return name


def _description(frontmatter: Frontmatter, problems: list[Problem]) -> str:
    value, line = frontmatter.fields.get("description", ""), frontmatter.lines.get("description", 1)
    if not isinstance(value, str):
        raise Invalid("no_description", "The description is a list or a mapping. Put its text in quotes.", line)
    if not (description := value.strip()):
        message = "There is no description. Add a `description:` line that says when to use the skill."
        raise Invalid("no_description", message, line)
    if len(description) > LONGEST_DESCRIPTION:
        message = (
            f"The description has {len(description):,} characters, and some agents drop a skill "
            f"with more than {LONGEST_DESCRIPTION:,}. Shorten it."
        )
        problems.append(Problem.warning("long_description", message, line))
    return description
