"""Whole commands, beside plain Git and the npm `skills` client."""

import json
import shutil
import sys

from tests.bench.measure import run, show, timed
from tests.support.app import COMMAND, App, outcomes
from tests.support.generated import ballast, many_skills
from tests.support.repos import GIT_ENV
from tests.support.skills_client import SkillsClient

RUNS = 7
_PACK_OF_THOUSAND = {}


def _connect(repo, home, skills):
    done = run([*COMMAND, "connect", repo.url, "--json"], App(home).environment)
    assert list(outcomes(json.loads(done.output)).values()) == ["new"] * skills
    shutil.rmtree(home)
    return done


def clone(repo, folder, skills):
    done = run(["git", "clone", "--quiet", "--depth", "1", repo.url, folder], GIT_ENV)
    assert len(list(folder.glob("skills/*/SKILL.md"))) == skills
    shutil.rmtree(folder)
    return done


def _skills_add(repo, folder, skills):
    folder.mkdir()
    client = SkillsClient(folder, with_git=True)
    seconds = timed(lambda: client.add(repo.url))
    assert len(list(client.project.glob(".agents/skills/*/SKILL.md"))) == skills
    shutil.rmtree(folder)
    return seconds


def packed(server, name, *files):
    (repo := server.repo(name, *files)).git("repack", "-adq")
    return repo


def thousand(server, name):
    """Return a packed repository of 1,000 skills. Packing is slow, so all benchmarks of a run share one pack."""
    repo = server.repo(name)
    packs = repo.path / "objects" / "pack"
    for file, content in _PACK_OF_THOUSAND.items():
        (packs / file).write_bytes(content)
    repo.push(many_skills(1000))
    if not _PACK_OF_THOUSAND:
        repo.git("repack", "-adq")
        _PACK_OF_THOUSAND.update({file.name: file.read_bytes() for file in packs.iterdir()})
    return repo


def _race(server, repo, folder, skills):
    home, clones, adds, connects, sent = folder / "home", [], [], [], {}
    for _ in range(RUNS):
        server.bytes_sent = 0
        clones.append(clone(repo, folder / "clone", skills))
        sent["clone"], server.bytes_sent = server.bytes_sent, 0
        App(home)("migrate")
        connects.append(_connect(repo, home, skills))
        sent["connect"] = server.bytes_sent
        adds.append(_skills_add(repo, folder / "npm", skills))
    cloned, add = show("git clone --depth 1", [each.seconds for each in clones]), show("skills add", adds)
    usual = show("skillpin connect, into an empty library on SQLite", [each.seconds for each in connects])
    show("peak memory", [each.megabytes for each in connects], "MB")
    share = sent["connect"] / sent["clone"]
    print(f"  Ratio to the clone: {usual / cloned:.2f} in time, {share:.2%} in bytes. To skills add: {usual / add:.2f}")


def thousand_skills(server, folder):
    print("Connect 1,000 skills of 4 files and 25 KB each")
    _race(server, thousand(server, "bench/many"), folder, 1000)


def first_connect(server, folder):
    print("The very first connect of 1,000 skills, which also makes the database")
    repo, clones, connects = thousand(server, "bench/first"), [], []
    for _ in range(5):
        clones.append(clone(repo, folder / "clone", 1000).seconds)
        connects.append(_connect(repo, folder / "home", 1000).seconds)
    print(f"  Ratio to the clone: {show('skillpin connect', connects) / show('git clone --depth 1', clones):.2f}")


def large_repository(server, folder):
    print("Connect 50 skills in a 200 MB repository")
    _race(server, packed(server, "bench/large", many_skills(50), ballast(200)), folder, 50)


def ten_thousand_skills(server, folder):
    print("Connect 10,000 skills, beside 1,000")
    repos = {1000: thousand(server, "bench/few"), 10_000: packed(server, "bench/more", many_skills(10_000))}
    runs = {count: [] for count in repos}
    for _ in range(3):
        for count, repo in repos.items():
            App(folder / "home")("migrate")
            runs[count].append(_connect(repo, folder / "home", count))
    few, many = (show(f"{count:,} skills", [each.seconds for each in runs[count]]) for count in repos)
    show("peak memory for 10,000", [each.megabytes for each in runs[10_000]], "MB")
    print(f"  Ratio: {many / few:.2f}")


def start_up(server, folder):
    print("List a library of 20 skills")
    app, imports, lists = App(folder / "home"), [], []
    app("connect", server.repo("bench/small", many_skills(20)).url)
    for _ in range(15):
        imports.append(run([sys.executable, "-c", "import sqlalchemy.orm"], app.environment).seconds)
        lists.append(run([*COMMAND, "skills"], app.environment))
        assert lists[-1].output.count("current") == 20
    baseline = show('python -c "import sqlalchemy.orm"', imports)
    print(f"  Ratio: {show('skillpin skills', [each.seconds for each in lists]) / baseline:.2f}")
