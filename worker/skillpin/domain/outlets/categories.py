"""Sort skills into the categories of the prompt index."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from skillpin.errors import Refusal

REST = "Other"
_RULES = ("tags", "folders", "keywords")
_TITLE = re.compile(r"\w[\w &,/+.()'-]{0,59}")
_NAME_WEIGHT = 4


@dataclass(frozen=True)
class Listed:
    """What the prompt index needs to know of a skill."""

    name: str
    description: str
    tags: Sequence[str] = ()
    folder: str | None = None
    """The skill's path in its repository."""


@dataclass(frozen=True)
class Category:
    """A heading of the index, with the tags, folders and keywords that put a skill under it."""

    title: str
    tags: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()


def _default(title: str, labels: str, keywords: str) -> Category:
    """Build a default category from words with spaces between them. A label counts as a tag and as a keyword."""
    return Category(title, tuple(labels.split()), (), (*labels.split(), *keywords.split()))


DEFAULT_CATEGORIES = (
    _default(
        "Security",
        "security",
        "attack auth forensics malware mtls oauth pci reversing reverse sast secops secret threat vulnerability",
    ),
    _default(
        "Testing and debugging",
        "testing debugging qa",
        "bug coverage debug diagnosing e2e playwright tdd test",
    ),
    _default(
        "AI and agents",
        "ai llm ml agent",
        "claude embedding eval finetuning langchain lora mcp prompt rag subagent training vector",
    ),
    _default(
        "Data",
        "data database analytics",
        "airflow dashboard dataset dbt etl postgres postgresql query spark sql statistical visualization",
    ),
    _default(
        "Cloud and operations",
        "devops cloud infrastructure",
        "aws azure ci deploy deployment docker gcp gitops grafana helm incident k8s kubernetes mesh monitoring "
        "observability postmortem prometheus runbook slo terraform tracing",
    ),
    _default(
        "Design and frontend",
        "frontend ui ux mobile",
        "a11y accessibility android angular css ios nextjs react responsive tailwind visual wcag web",
    ),
    _default(
        "Programming",
        "programming backend coding",
        "api architecture bash branch code codebase commit dependency django dotnet git golang java javascript "
        "microservice monorepo nodejs pr python refactor rust sdk shell typescript",
    ),
    _default(
        "Writing and documents",
        "writing documentation",
        "article blog changelog doc document docx pdf pptx presentation slide xlsx",
    ),
    _default(
        "Marketing and sales",
        "marketing sales",
        "ad brand campaign churn competitive competitor content copywriting crm customer email lead outreach "
        "pricing prospect seo social",
    ),
    _default(
        "Business and planning",
        "business finance legal hr productivity",
        "billing board brief budget compliance contract financial hiring interview invoice market meeting payment "
        "payroll planning product risk roadmap sprint startup strategy tax team vendor",
    ),
)


def parse_categories(text: str) -> tuple[Category, ...]:
    """Read a file of categories.

    Each TOML table is a category, named by its title, with any of the lists `tags`, `folders` and `keywords`.
    """
    try:
        tables = tomllib.loads(re.sub(r"\r+\n?", "\n", text))
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("```"):
            raise _invalid("The file begins with a Markdown code fence. Remove the lines of backticks.") from None
        raise _invalid(f"The categories are not TOML: {error}.") from None
    if not tables:
        raise _invalid("There is no category.")
    return tuple(_category(title, table) for title, table in tables.items())


def _category(title: str, table: Any) -> Category:
    if not isinstance(table, dict):
        raise _invalid(f"{title!r} is not a table.")
    if not _TITLE.fullmatch(title):
        raise _invalid(f"{title!r} cannot name a category. Use up to 60 letters, digits, spaces and simple marks.")
    for key, values in table.items():
        if key not in _RULES:
            raise _invalid(f"{title} has the key {key!r}, and only tags, folders and keywords are known.")
        if not isinstance(values, list) or not all(isinstance(value, str) and value.strip() for value in values):
            raise _invalid(f"The {key} of {title} are not a list of texts.")
    return Category(title, *(tuple(table.get(key, ())) for key in _RULES))


def _invalid(cause: str) -> Refusal:
    return Refusal(
        "invalid_categories", f'{cause} Write each category as ["Title"], with keywords = ["word"] below it.'
    )


def group(skills: Iterable[Listed], categories: Sequence[Category]) -> dict[str, list[Listed]]:
    """Put each skill into the category that fits it best.

    The result is keyed by title, in the categories' order with `REST` last, and has no empty group.
    """
    groups: dict[str, list[Listed]] = {title: [] for title in [*(category.title for category in categories), REST]}
    matchers = [_Matcher(category) for category in categories]
    for skill in sorted(skills, key=lambda skill: skill.name):
        traits = _Traits(skill)
        best = max(matchers, key=traits.fit, default=None)
        title = best.title if best and any(traits.fit(best)) else REST
        groups[title].append(skill)
    return {title: members for title, members in groups.items() if members}


class _Matcher:
    """A category's rules, normalized for comparison."""

    def __init__(self, category: Category) -> None:
        self.title = category.title
        self.tags = set(map(_words, category.tags))
        self.folders = [f"*/{folder.strip('/').lower()}/*" for folder in category.folders]
        self.keywords = {_words(keyword) for keyword in category.keywords if _words(keyword).strip()}


class _Traits:
    """A skill's words, tags and folder, normalized for comparison."""

    def __init__(self, skill: Listed) -> None:
        self._tags = set(map(_words, skill.tags))
        self._folder = f"/{skill.folder.lower()}/" if skill.folder else ""
        self._name = _words(skill.name)
        self._description = _words(f"{skill.description} {' '.join(skill.tags)}")
        self._parent_folders = _words((skill.folder or "").rpartition("/")[0])

    def fit(self, matcher: _Matcher) -> tuple[bool, bool, int]:
        """Score how well the skill fits a category: a tag decides before a folder, and a folder before keywords."""
        in_folder = any(fnmatchcase(self._folder, pattern) for pattern in matcher.folders)
        points = sum(
            _NAME_WEIGHT * (keyword in self._name)
            + 2 * (keyword in self._parent_folders)
            + (keyword in self._description)
            for keyword in matcher.keywords
        )
        return bool(self._tags & matcher.tags), in_folder, points


def _words(text: str) -> str:
    """Normalize a text so that `in` finds whole words and phrases.

    Each word stands between spaces, in lower case and without a plural's s.
    """
    words = re.findall(r"[^\W_]+[+#]*", text.casefold())
    return f" {' '.join(word.removesuffix('s') if len(word) > 3 else word for word in words)} "
