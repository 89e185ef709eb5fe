"""Read a file as lines, each with what encloses it and with the spacing that carries no meaning taken out.

Two lines say the same thing only if both parts are equal. Nothing is folded in an unknown language.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import accumulate

from markdown_it.token import Token

from skillpin.domain.common.markdown import BoundedMarkdown


class Language(StrEnum):
    """How a file is read."""

    MARKDOWN = "markdown"
    PYTHON = "python"
    SHELL = "shell"
    JAVASCRIPT = "javascript"
    YAML = "yaml"
    JSON = "json"
    TEXT = "text"
    UNKNOWN = "unknown"


@dataclass(slots=True)
class SourceLine:
    """One line of a file."""

    text: str
    """As it is written, with its line end."""
    essence: str
    """Without the spacing that carries no meaning here. It is empty if the whole line carries none."""
    enclosure: str = ""
    """The code fences, quotations, comments, strings or YAML keys that the line begins in."""
    paragraph: int | None = None
    """Lines of prose with the same number can be wrapped anew."""
    depth: int = 0
    """How many Markdown lists hold the line."""


SCRIPT_LANGUAGES = (Language.PYTHON, Language.SHELL, Language.JAVASCRIPT)
_SUFFIXES = {
    Language.MARKDOWN: (".md", ".mdx", ".markdown"),
    Language.PYTHON: (".py",),
    Language.SHELL: (".sh", ".bash", ".zsh"),
    Language.JAVASCRIPT: (".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx"),
    Language.YAML: (".yaml", ".yml"),
    Language.JSON: (".json",),
    Language.TEXT: (".txt", ".csv", ".tsv"),
}
_FENCE_LANGUAGES = {
    **dict.fromkeys(("python", "py"), Language.PYTHON),
    **dict.fromkeys(("sh", "bash", "zsh", "shell"), Language.SHELL),
    **dict.fromkeys(("javascript", "js", "jsx", "typescript", "ts", "tsx"), Language.JAVASCRIPT),
}
_INTERPRETERS = {
    Language.PYTHON: re.compile(r"#!.{0,80}\bpython"),
    Language.SHELL: re.compile(r"#!.{0,80}\b(?:ba|da|z)?sh\b"),
    Language.JAVASCRIPT: re.compile(r"#!.{0,80}\bnode\b"),
}

# Each pattern matches from left to right. Its named groups are what can span lines. The rest is there to be passed
# over, so that a quote in a comment opens no string. What is never closed runs to the end, so no text is read twice.
_ONE_LINE_STRINGS = r""" "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? """
_SPANS = {
    Language.PYTHON: r"\#[^\n]*+ | (?P<string> (?P<quotes>'''|\"\"\") (?:\\.|(?!(?P=quotes)).)*+ (?P=quotes)? ) |"
    + _ONE_LINE_STRINGS,
    Language.JAVASCRIPT: r"\\. | //[^\n]*+ | (?P<comment> /\*.*?(?:\*/|\Z) ) | (?P<string> `(?:[^`\\]|\\.)*+`? ) |"
    + _ONE_LINE_STRINGS,
    Language.SHELL: r"""\\. | (?<![^\s;])\#[^\n]*+ | <<<
        | (?P<heredoc> <<-?[ \t]*+['"\\]?(?P<word>[A-Za-z_][\w.-]*+) .*? (?:\n\t*+(?P=word)(?=\n)|\Z) )
        | (?P<string> '[^']*+'? | "(?:[^"\\]|\\.)*+"? )""",
    Language.MARKDOWN: r"`[^`\n]*+` | (?P<comment> <!--.*?(?:-->|\Z) )",
}
_SPAN_PATTERNS = {language: re.compile(pattern, re.VERBOSE | re.DOTALL) for language, pattern in _SPANS.items()}
_SPACES = re.compile(r"[ \t]+")
_CELL_BORDER = re.compile(r" ?\| ?")
_TABLE_RULE = re.compile(r"[-:|]+")
_DASHES = re.compile(r"-+")
_MAX_YAML_LEVELS = 20
_MAX_LABEL_LENGTH = 100


def language_of(path: str, text: str, runnable: bool) -> Language:
    """Tell a file's language by its `#!` line, or else by its suffix. What can be run is never taken for prose."""
    if text.startswith("#!"):
        named = (language for language, pattern in _INTERPRETERS.items() if pattern.match(text))
        return next(named, Language.UNKNOWN)
    named = (language for language, suffixes in _SUFFIXES.items() if path.lower().endswith(suffixes))
    language = next(named, Language.UNKNOWN)
    return Language.UNKNOWN if runnable and language not in SCRIPT_LANGUAGES else language


def read_lines(texts: list[str], language: Language) -> list[SourceLine]:
    """Read the lines of a file, which are given with their line ends. Raises `TooIntricate`."""
    lines = [SourceLine(text, text.removesuffix("\n").removesuffix("\r")) for text in texts]
    match language:
        case Language.MARKDOWN:
            _read_markdown(lines)
        case Language.PYTHON | Language.SHELL | Language.JAVASCRIPT:
            _read_script(lines, language)
        case Language.YAML:
            _read_yaml(lines)
        case Language.JSON:
            for line in lines:
                line.essence = line.essence.strip(" \t")
        case _:
            _keep_blank_lines(lines)
    return lines


def _keep_blank_lines(lines: Iterable[SourceLine]) -> None:
    """Give empty lines an essence, where adding or removing one can change the meaning."""
    for line in lines:
        line.essence = line.essence or "\n"


def _read_script(lines: list[SourceLine], language: Language) -> None:
    for number, kind in _spanned_lines([line.text for line in lines], language):
        lines[number].enclosure = kind
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if following and line.essence.endswith("\\"):
            following.enclosure += " continued"
        # To a shell and to the kernel, a carriage return is part of the last word.
        if language == Language.SHELL or line.text.startswith("#!"):
            line.essence = line.text.removesuffix("\n")
        trimmed = line.essence.rstrip(" \t")
        is_enclosed = line.enclosure or (following and following.enclosure)
        if not is_enclosed and not trimmed.endswith("\\"):
            line.essence = trimmed
    for number, column in _line_comments([line.text for line in lines], language):
        if not lines[number].enclosure:
            lines[number].essence = _with_one_space_before(lines[number].essence, column)
    _keep_blank_lines(line for line in lines if line.enclosure)
    if lines and lines[0].text.startswith("#!"):
        lines[0].enclosure = "first line"


def _spanned_lines(texts: list[str], language: Language) -> Iterator[tuple[int, str]]:
    """Yield the index of each line that begins inside a string, a comment or a here-document, and which it is."""
    starts = list(accumulate(map(len, texts[:-1]), initial=0))
    for span in _SPAN_PATTERNS[language].finditer("".join(texts)):
        if span.lastgroup:
            for number in range(bisect_right(starts, span.start()), bisect_right(starts, span.end() - 1)):
                yield number, span.lastgroup


def _line_comments(texts: list[str], language: Language) -> Iterator[tuple[int, int]]:
    """Yield the index of each line of a script that ends in a comment, and the column where that begins."""
    starts = list(accumulate(map(len, texts[:-1]), initial=0))
    for span in _SPAN_PATTERNS[language].finditer("".join(texts)):
        if span[0].startswith(("#", "//")):
            number = bisect_right(starts, span.start()) - 1
            yield number, span.start() - starts[number]


def _with_one_space_before(text: str, column: int) -> str:
    """Shrink the padding between code and its comment. Indentation and an escaped space are no padding."""
    code = text[:column].rstrip(" \t")
    if not code or len(code) == column or code.endswith("\\"):
        return text
    return f"{code} {text[column:]}"


def _read_yaml(lines: list[SourceLine]) -> None:
    """Enclose each line in the lines that it is indented under, so that an item cannot change its list unseen."""
    parents: list[tuple[int, str]] = []
    for line in lines:
        content = line.essence.lstrip(" ")
        if content and not content.startswith("#"):
            # The items of a list may stand level with its key.
            indent = 2 * (len(line.essence) - len(content)) + content.startswith("-")
            while parents and parents[-1][0] >= indent:
                parents.pop()
            line.enclosure += "".join(f" {label}" for _, label in parents[-_MAX_YAML_LEVELS:])
            parents.append((indent, content[:_MAX_LABEL_LENGTH]))
    _keep_blank_lines(lines)


def _read_markdown(lines: list[SourceLine]) -> None:
    frontmatter = lines[: _frontmatter_length(lines)]
    for line in frontmatter:
        line.enclosure = "frontmatter"
    _read_yaml(frontmatter[1:-1])
    body = lines[len(frontmatter) :]
    is_code = _read_blocks(body)
    prose = ["\n" if code else line.text for line, code in zip(body, is_code, strict=True)]
    for number, kind in _spanned_lines(prose, Language.MARKDOWN):
        body[number].enclosure += f" {kind}"
    _keep_blank_lines(line for line, code in zip(body, is_code, strict=True) if code)


def _frontmatter_length(lines: list[SourceLine]) -> int:
    if lines and lines[0].essence.rstrip() == "---":
        for number, line in enumerate(lines[1:], 2):
            if line.essence.rstrip() == "---":
                return number
    return 0


@cache
def _block_parser() -> BoundedMarkdown:
    """Return a parser of Markdown's blocks alone. It takes HTML for prose, so that it finds the fences inside it."""
    parser = BoundedMarkdown()
    parser.disable(["inline", "reference"])
    return parser


def _read_blocks(lines: list[SourceLine]) -> list[bool]:
    """Note the quotations, lists, fences and paragraphs of Markdown. Return for each line whether it is code."""
    is_code = [False] * len(lines)
    # The parser would end a line at a lone carriage return, and a diff does not.
    source = "".join(f"{line.essence}\n" for line in lines).replace("\r", "?")
    tokens = _block_parser().parse(source)
    for token in tokens:
        start, end = token.map or (0, 0)
        for number in range(start, end):
            line = lines[number]
            match token.type:
                case "blockquote_open":
                    line.enclosure += " quotation"
                case "list_item_open":
                    line.depth += 1
                case "fence" | "code_block":
                    line.enclosure += f" code {token.info.strip()[:_MAX_LABEL_LENGTH]}"
                    is_code[number] = True
                case "paragraph_open" | "heading_open":
                    line.paragraph = start if token.type == "paragraph_open" else None
                    line.essence = _SPACES.sub(" ", line.essence).strip(" ")
                case "table_open":
                    line.essence = _table_row(line.essence)
    _read_fences(lines, tokens)
    for line, code in zip(lines, is_code, strict=True):
        if not code:
            line.essence = line.essence.rstrip(" \t")
    return is_code


def _read_fences(lines: list[SourceLine], tokens: Iterable[Token]) -> None:
    """Read the lines of each code fence as a script, if the fence's label names the language of one."""
    for token in tokens:
        language = _FENCE_LANGUAGES.get(token.info.strip().lower())
        if token.type != "fence" or not token.map or not language:
            continue
        fenced = lines[token.map[0] + 1 : token.map[1]]
        as_script = read_lines([f"{line.essence}\n" for line in fenced], language) if fenced else []
        for line, in_script in zip(fenced, as_script, strict=True):
            line.essence = in_script.essence
            line.enclosure += in_script.enclosure


def _table_row(text: str) -> str:
    """Take the padding out of a table's row. In code, a space beside a bar may matter, so there it stays."""
    parts = _SPACES.sub(" ", text).strip(" ").split("`")
    parts[::2] = [_CELL_BORDER.sub("|", part) for part in parts[::2]]
    row = "`".join(parts)
    return _DASHES.sub("-", row) if _TABLE_RULE.fullmatch(row) else row
