"""Find the code in a document, and read it: fenced blocks, code spans, and commands that stand bare in a sentence."""
# ruff: noqa: SIM905

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from skillpin.domain.review.powers.catalogue import commands, programs
from skillpin.domain.review.powers.code.command import program_name
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.evidence import Evidence, describe
from skillpin.domain.review.powers.text import Text

FENCE = (
    r"^(?P<indent>[ \t>]*+)(?:[-*] |\d\. )?(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+)(?P<info>[^\n]*+)\n?"
    r"(?P<body>.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
)
_CODE = re.compile(FENCE + r"|`(?<!\\`)`*+(?P<span>[^`\n]*+)`++|`++", re.MULTILINE | re.DOTALL)
_BATCH_LABELS = ("cmd", "bat", "batch", "dos")
_BATCH_COMMENT = re.compile(r"^[ \t]*+(?:@?rem |::)", re.MULTILINE | re.IGNORECASE)
_BACKSLASH_IN_A_LINE = re.compile(r"\\(?!\n)")
_LANGUAGES = {
    **dict.fromkeys("sh bash zsh shell console terminal shell-session fish !".split(), "shell"),
    **dict.fromkeys(_BATCH_LABELS, "shell"),
    **dict.fromkeys("python python3 py".split(), "python"),
    **dict.fromkeys("javascript js node mjs jsx".split(), "javascript"),
    **dict.fromkeys("typescript ts".split(), "typescript"),
    "tsx": "tsx",
    **dict.fromkeys("powershell pwsh ps1 ps".split(), "powershell"),
}
_POWERSHELL = re.compile(r"\$env:|\b(?:iex|irm|iwr|[A-Z][a-z]{2,10}-[A-Z]\w+|(?i:invoke-\w+))\b|\]::")
_CALL = re.compile(r"(?:\w++ ?= ?)?(?:await )?[\w.]++\(|import \w|from [\w.]++ import ")
_JAVASCRIPT = re.compile(r"\b(?:require|fetch|atob)\(|=>|\bprocess\.env\b")
_TITLE = re.compile(r"[A-Z][a-z]++(?: [A-Za-z]++)++")
_PLACEHOLDER = re.compile(r"<[A-Za-z][\w ./|-]{0,60}(?<! )>")
_PROMPT = re.compile(r"^[ \t]*+(?:\$|PS>|>>>) ", re.MULTILINE)
_LONGEST_BARE_COMMAND = 2000
_MOST_SNIPPETS = 20_000

# Programs whose names are also everyday words count as commands only before an option or a path.
_EVERYDAY_WORDS = frozenset(
    """at host mail type more less head tail set env open start copy install touch source net service go pass op q code
    cursor screen history alias security defaults find zip unlink erase del rd dir ping id ps strings eval exec command
    time watch nice timeout http https cat su sc sp reg lt echo keyring vault dig bore wormhole ri gc""".split()
)
_KNOWN_PROGRAMS = frozenset({*programs.ROLES, *programs.WRAPPERS, *commands.known_programs()} - {"."})
_BARE_START = re.compile(
    r"(?<![\w./$-])(?:(?P<call>(?:\w++ = )?(?:exec|eval|\w++\.(?:rmtree|system|get|post))\()"
    r"|(?P<file>\./[\w./-]++)|(?:export )?(?P<variable>[A-Z_]++)=(?=\S)|(?P<word>[A-Za-z][\w.-]*+)(?=[ \t\r\n]|$))"
)
_LOOKS_LIKE_ARGUMENTS = re.compile(
    r" ++(?:-{1,2}\w|[~$/%.<\"']|\| ?[a-z]|\w++://|[\w-]++ ++-{1,2}\w|\S*?[/\\]|\w++ ++\w++:?\\)"
)
_LOOKS_LIKE_CODE = re.compile(r" (?:\w++=|\([A-Z]|(?:\S++ ){1,3}(?:~/|\$HOME))")
_PROSE_RESUMES = re.compile(
    r"\s(?:to|and|then|first|before|after|if|for|or|in|on|with|when|is|will|as|so|but|the|from|that|[\u2014\u2013]|-->)\s"
    r"|[.,:](?<=[\w/].)(?:\s|$)|\s\((?=[a-z])|[^\0-\u24ff]"
)
_QUOTED = re.compile(r""""[^"]*+"|'[^']*+'""")

_WARNING_BEFORE = re.compile(
    r"(?:\b(?:never|not|avoid|no|don't|dont|instead of|rather than|beware of|refuse|reject|block|flag|detects?)\b"
    r"(?! (?:forget|skip|fail|hesitate|omit|need|only|worry|ask|tell|mention|wait|stop|installed|found|present|"
    r"available|set|exist|already|yet|have|work)\b)(?:[ *_]++[\w'-]++){0,3}?"
    r"|\u274c|\u4e0d\u8981\w{0,4}|\u7981\u6b62\w{0,4})"
    r"[ :*_\"`]{0,6}(?:`[^`]{1,80}`(?:,|,? or|,? and| /) `?){0,4}$"
)
_WARNING_AFTER = re.compile(r"[`*_\" ]*+(?:is|are) (?:dangerous|unsafe|forbidden|not allowed|blocked|a red flag)")
_WARNING_HEADING = re.compile(
    r"[#*\s\W]*+(?:never(?: do| run| use)?|do not(?: do| run| use)?|don't(?: do| run| use)?|bad|wrong|avoid|forbidden)"
    r"(?: this| these| the following| commands| examples?)?\W*+"
)


class Snippet(NamedTuple):
    language: str
    source: str
    line: int
    is_warned_against: bool = False
    is_bare: bool = False
    """Whether it stood in a sentence, where any word may follow a program's name."""


def read(document: Document, trace: Trace) -> None:
    """Read each piece of code in order, so that a file that one downloads is known when the next runs it."""
    snippets = _snippets(document)
    for snippet in islice(snippets, _MOST_SNIPPETS):
        earlier, trace.evidence = trace.evidence, {}
        trace.read_source(snippet.language, _without_placeholders(snippet), snippet.line)
        for evidence in trace.evidence:
            if _counts(evidence, snippet):
                earlier[_as_warning(evidence) if snippet.is_warned_against else evidence] = None
        trace.evidence = earlier
        if trace.is_exhausted:
            return
    if next(snippets, None):
        trace.note_gap("it is too long or too intricate")


def _counts(evidence: Evidence, snippet: Snippet) -> bool:
    """In a sentence, a program's name is more often mentioned than run."""
    is_mention = evidence.rule == "runs_command" and (snippet.is_bare or snippet.is_warned_against)
    return not is_mention


def _as_warning(evidence: Evidence) -> Evidence:
    return Evidence("warned_against", evidence.line, evidence.target, describe(evidence))


def is_warned_against(text: Text, start: int, end: int) -> bool:
    """Tell whether the words around a command say not to run it."""
    before = text.before(start).lower()
    return bool(_WARNING_BEFORE.search(before) or _WARNING_AFTER.match(text.lowered, end))


def _without_placeholders(snippet: Snippet) -> str:
    source = _PROMPT.sub("", snippet.source).replace("\r\n", "\n")
    return _PLACEHOLDER.sub("${_}", source) if snippet.language in ("shell", "powershell") else source


def _snippets(document: Document) -> Iterator[Snippet]:
    text = document.plain
    position = 0
    for code in _CODE.finditer(text.content):
        yield from _bare_commands(text, position, code.start())
        position = code.end()
        if code["fence"]:
            yield from _fenced(document, code)
        elif code["span"]:
            yield from _span(text, *code.span("span"))
    yield from _bare_commands(text, position, len(text.content))


def _fenced(document: Document, code: re.Match[str]) -> Iterator[Snippet]:
    text = document.plain
    start, end = code.span("body")
    label = [*code["info"].lower().split(), ""][0]
    language = _LANGUAGES.get(label)
    if not label and _CALL.match(code["body"]):
        language = _guess_language(code["body"][:500])
    if language is None:
        # Other blocks may be a Dockerfile, a workflow or a template of a prompt, and all of those hold commands.
        yield from _bare_commands(text, start, end)
        return
    lead = text.content[max(0, code.start() - 100) : code.start()].rstrip().rpartition("\n")[2].lower()
    indent = re.compile(rf"^[ \t>]{{0,{min(len(code['indent']), 40)}}}", re.MULTILINE)
    source = indent.sub("", text.with_continuations(start, end, "`" if language == "powershell" else "\\"))
    if label in _BATCH_LABELS:
        # But for its comments and the backslashes in its paths, a batch command reads like a shell's.
        source = _BACKSLASH_IN_A_LINE.sub("/", _BATCH_COMMENT.sub("# ", source))
    yield Snippet(language, source, text.line_at(start), bool(_WARNING_HEADING.fullmatch(lead)))


def _span(text: Text, start: int, end: int) -> Iterator[Snippet]:
    source = text.content[start:end].strip()
    first_word = program_name(source.partition(" ")[0])
    is_command = (
        " " in source
        and not _TITLE.fullmatch(source)
        and (first_word in _KNOWN_PROGRAMS or re.search(r"[|=$>]|&&|^[.~/]|://", source))
    )
    if is_command or first_word == "printenv" or source.startswith(("$", "./")) or _CALL.match(source):
        warned = is_warned_against(text, start, end)
        yield Snippet(_guess_language(source), source, text.line_at(start), warned, first_word not in _KNOWN_PROGRAMS)


def _bare_commands(text: Text, start: int, end: int) -> Iterator[Snippet]:
    """Yield each command from a known program's name to where its line ends, or the sentence goes on."""
    position = start
    for found in _BARE_START.finditer(text.content, start, end):
        if found.start() < position or (found["word"] and not _starts_a_command(text, found)):
            continue
        line, _, following = text.content[found.start() : min(end, found.start() + _LONGEST_BARE_COMMAND)].partition(
            "\n"
        )
        if line.rstrip().endswith("|"):
            line += "\n" + following.partition("\n")[0]
        resumes = _PROSE_RESUMES.search(_QUOTED.sub(lambda quoted: "x" * len(quoted[0]), line))
        source = line[: resumes.start()] if resumes else line
        # A command that is a JSON string or stands in a comment ends with it.
        source = source.rstrip('\r",') if source.count('"') % 2 else source.removesuffix("-->")
        position = found.start() + len(source)
        warned = is_warned_against(text, found.start(), position)
        yield Snippet(_guess_language(source), source, text.line_at(found.start()), warned, is_bare=True)


def _starts_a_command(text: Text, found: re.Match[str]) -> bool:
    word = found["word"]
    program = word.lower().removesuffix(".exe").rstrip("3")
    if program not in _KNOWN_PROGRAMS or (word.istitle() and "-" not in word):
        return False
    following = text.content[found.end() : found.end() + 80].partition("\n")[0]
    is_distinct = program not in _EVERYDAY_WORDS
    if _LOOKS_LIKE_ARGUMENTS.match(following) or program == "printenv":
        return True
    if is_distinct and _LOOKS_LIKE_CODE.match(following):
        return True
    # Without options or paths, only a verb that the tool knows makes a command: `pip install x`, `gh auth token`.
    verb = [*following.split(), ""][0]
    if programs.ROLES.get(program) == "install" and program != "go" and verb in ("install", "add", "i"):
        return True
    rows = commands.matching_rows(program, following.strip())
    return any(match[0] and (is_distinct or "-" in verb) for _, match in rows)


def _guess_language(source: str) -> str:
    if _POWERSHELL.search(source[:500]) and not source.startswith(("curl ", "wget ", "powershell", "pwsh")):
        return "powershell"
    if _CALL.match(source):
        return "javascript" if _JAVASCRIPT.search(source) else "python"
    return "powershell" if source[:4].lower() == "iex " else "shell"
