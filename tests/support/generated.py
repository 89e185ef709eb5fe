"""Seeded repositories of a given size."""

import random

from tests.support.repos import Executable, skill, skill_md

_LETTERS = "etaoinshrdlucmfw"


def many_skills(count, kilobytes=25):
    """Skills of four files each, in prose that compresses about as well as real text."""
    chance = random.Random(count)
    words = ["".join(chance.choices(_LETTERS, k=chance.randint(2, 9))) for _ in range(2000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    lines = [" ".join(chance.choices(words, weights, k=14)) for _ in range(20_000)]

    def text(share):
        size = int(kilobytes * 1000 * share)
        return "\n".join(chance.choices(lines, k=size // 40 + 1))[:size]

    files = {}
    for number in range(count):
        name = f"skill-{number:05}"
        files[f"skills/{name}/SKILL.md"] = skill_md(name, text(0.4), description=" ".join(chance.choices(words, k=30)))
        files[f"skills/{name}/references/guide.md"] = text(0.3)
        files[f"skills/{name}/references/api.md"] = text(0.2)
        files[f"skills/{name}/scripts/run.sh"] = Executable(f"#!/bin/sh\n{text(0.1)}")
    return files


def ballast(megabytes):
    """Files that do not compress and belong to no skill."""
    chance = random.Random(megabytes)
    return {f"data/{number}.bin": chance.randbytes(1_000_000) for number in range(megabytes)}


def busy_library(app, server, skills, kilobytes, name="acme/skills"):
    """Each skill is one file. A tenth have an update, and a hundredth each are new, gone and colliding."""
    files = {path: text for path, text in many_skills(skills, kilobytes / 0.4).items() if path.endswith("SKILL.md")}
    paths, few = list(files), skills // 100 + 1
    lost = {f"skills/lost-{number}/SKILL.md": skill_md(f"lost-{number}") for number in range(few)}
    repo = server.repo(name, files, lost)
    app("connect", repo.url, "--interval", "manual")
    repo.push(
        {path: f"{files[path]}One more line.\n" for path in paths[: skills // 10]},
        dict.fromkeys(lost),
        *(skill(f"new-{number}") for number in range(few)),
        *(skill(path.split("/")[1], at=f"twins/{path.split('/')[1]}") for path in paths[-few:]),
    )
    app.sync()
    return repo
