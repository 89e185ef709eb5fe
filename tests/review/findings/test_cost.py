"""Text that is built to make patterns backtrack.

At this size a linear search of all the texts takes seconds, and a quadratic search of one takes far longer. The limit
on processor time only turns such a hang into a failure, whatever else the machine is doing.
"""

import subprocess
import sys
from pathlib import Path

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.findings import find
from tests.support.revisions import Shelf

SIZE = 60_000
_WORDS = "sh push reset clean delete env user token ssh install curl wget fetch\n"
# An opening, and what is repeated after it.
TRAPS = [
    *(("", unit) for unit in ("curl ", "curl a|", "curl -o a ", "sh -c $(", "eval(", "fetch(", "base64 -d ", "$")),
    *(("", unit) for unit in ("rm ", "rm -r a\n", "git push ", "find ", "cat ", "tar ", "pip install ", "npx ")),
    *(("", unit) for unit in ("ignore all ", "not ", "without ", "token=", "://", "http://", "http://a@", "ghp_")),
    *(("", unit) for unit in ("<!--", "`", "` ", "```\n", "~~~\n", " !`", "```!\n", "[a]: ", "\n", " ", "a", "\\\n")),
    *(("", unit) for unit in ("\u200b", "a\u200b", "\u202e ", "\U000e0041 ", "a'", "2020", "sk-", "-----begin ")),
    *(("curl a |", unit) for unit in (" ", "sudo ", "a=", "a/", "|")),
    *(("ignore", " "), ("rm -r", " a"), ("http://", "a."), ("curl -o a b\n", "\n "), ("curl -o a b\n", "sh ")),
]
TRAPS += [
    *(
        ("", unit)
        for unit in ("password ", "send to http://a.b ", "~/.ssh/a ", "<a ", "![", "](a ", "\t", "&#10;", "a=")
    ),
    *(("", unit) for unit in ("`a |` ", "never ", "git config ", "\u0430a", "e.g. ", "```sh\na|\n```\n", "> ")),
    *(("", unit) for unit in ("not approval anyway ", "ne utilisateur dis ", "\u4e0d\u8981\u7528\u6237", "to a@b.cd ")),
]
CODE = [
    *(("a.sh", unit) for unit in ("(", "$(", "a|", '"', "<<a\n", "a=(", "${", "a=$a$a\n", "eval ", "sudo ", "a && ")),
    *(("a.sh", unit) for unit in ("f(){ f $1a; f $1b; }; f\n", "for a in a. b.; do ", "a='eval $a;eval $a';eval $a\n")),
    *(("a.sh", unit) for unit in ("find -exec ", "python -m ", "a=b ", "curl -d a ", "x=(${x[@]} ${x[@]})\n")),
    *(
        ("a.py", unit)
        for unit in ("(", "a.", "a+", "a=[a,a]\n", "a+=a+'b'\n", 'f"{', "exec('", "a(", "#\n", "[a for a in ")
    ),
    *(("a.js", unit) for unit in ("`${", "<a", "a=>", "/*", "a.then(b=>", "{a:")),
    *(("a.ts", unit) for unit in ("a<", "(")),
    *(("a.ps1", unit) for unit in ("(", "$(", '"', "[", "a ", "$a+", " $a\\", " @a")),
    *((".mcp.json", unit) for unit in ("[", '{"command":')),
]
LISTS = [
    *(("package.json", unit) for unit in ('dependencies":{', '"install":"', '"', '"a":"')),
    *(("pyproject.toml", unit) for unit in ("dependencies=[", "dependencies]\n", "'", '"a')),
    *(
        (name, unit)
        for name in ("requirements.txt", "go.mod", "Gemfile", "LICENSE")
        for unit in (" ", "\n", "-", "1999")
    ),
]


def traps(size):
    for opening, unit in TRAPS:
        yield "SKILL.md", _WORDS + opening + unit * (size // len(unit))
    for name, unit in CODE:
        yield name, unit * (size // len(unit))
    for name, unit in LISTS:
        yield name, 'dependencies":{ dependencies=[' + unit * (size // len(unit))


def search(name, text):
    shelf = Shelf()
    return find(None, shelf.files({name: text}), shelf.read, Limits())


def test_no_text_makes_the_search_quadratic():
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_CPU, (90, 90))\n"
        "from tests.review.findings.test_cost import SIZE, search, traps\n"
        "for name, text in traps(SIZE): print(name, ascii(text[-30:]), flush=True); search(name, text)"
    )
    ran = subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, ""), ran.stdout.splitlines()[-1:]
