"""The distribution, installed away from the checkout."""

import json
import re
import shutil
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

import httpx2
import pytest

from tests.support.app import App
from tests.support.embeddings import HUB_MODEL
from tests.support.repos import GIT_ENV, skill
from tests.support.web import Person, text_of

ROOT = Path(__file__).parents[2]
EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_it_connects_adopts_and_searches_with_and_without_the_extra(way, repo, tmp_path):
    project, environment = tmp_path / "project", tmp_path / "venv"
    shutil.copytree(ROOT, project, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    if way == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", project)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    else:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "The project"]):
            run("git", *arguments, cwd=project, env=GIT_ENV)
        requirement = f"git+file://{project}"

    # The dependencies are borrowed from this environment, so that the test needs no network.
    # A folder named in a .pth file has its own .pth files passed over, the checkout's among them.
    venv.create(environment, symlinks=True)
    python = environment / "bin/python"
    borrowed = tmp_path / "borrowed"
    borrowed.mkdir()
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(str(borrowed))

    def borrow(of_the_extra):
        for package in Path(pytest.__file__).parents[1].iterdir():
            if package.name.startswith(EXTRA) == of_the_extra:
                (borrowed / package.name).symlink_to(package)

    borrow(of_the_extra=False)
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        requirement,
    )
    shutil.rmtree(project)
    for package in ("skillpin", "skillpin_models"):
        assert str(environment) in run(python, "-c", f"import {package}; print({package}.__file__)", cwd="/")

    (web,) = environment.glob("lib/*/site-packages/skillpin/web")
    assert all((web / file).is_file() for file in ("templates/core/base.html", "static/app.js"))

    variables = App(tmp_path / "home").environment | {"SKILLPIN_EMBEDDING_MODEL": HUB_MODEL}

    def skillpin(*args):
        return json.loads(run(environment / "bin/skillpin", *args, "--json", cwd="/", env=variables))

    skillpin("connect", repo.url)
    repo.push(skill("a", "Mend the car.", description="Mend a car."))
    digest = skillpin("sync")["reports"][0]["entries"][0]["digest"]
    assert skillpin("adopt", "a", "--digest", digest)["digest"] == digest

    def found(query):
        return [hit["skill"] for hit in skillpin("search", query)["hits"]]

    assert "`semantic` is not installed" in skillpin("doctor", "search")["checks"][0]["message"]
    assert found("mend") == ["a"]
    borrow(of_the_extra=True)
    assert "onnxruntime" in run(python, "-m", "pip", "install", "--no-index", "skillpin[semantic]", cwd="/")
    assert found("automobile repairs") == ["a"]


def test_the_demo_ends_in_the_app_with_a_filled_queue(tmp_path):
    app, demo = App(tmp_path / "demo/home"), [sys.executable, ROOT / "scripts/demo.py", tmp_path / "demo"]
    app.home.mkdir(parents=True)
    for left_by_an_earlier_demo in (app.home / "skillpin.db", app.home.parent / ".skillpin-demo"):
        left_by_an_earlier_demo.write_text("Left over.")
    with closing(app):
        told = app.spawn("--port", "0", command=demo, stderr=subprocess.STDOUT).stdout
        link = next(re.search(r"http\S+", line)[0] for line in told if "/join/" in line)
        with httpx2.Client(base_url=link.partition("/join/")[0], trust_env=False) as client:
            queue = text_of(Person(client).join(link, name="ada"))
    assert [word for word in ("release-notes", "DANGER", "triage", "→ handover") if word not in queue] == []


def test_the_screenshot_can_be_made_again(tmp_path):
    run(sys.executable, ROOT / "scripts/screenshot.py", tmp_path / "review.png")
    assert (tmp_path / "review.png").read_bytes().startswith(b"\x89PNG")
