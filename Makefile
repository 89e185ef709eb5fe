PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
# One more than there are cores, since many tests wait for a lease or a timeout.
TEST_PROCESSES ?= $(shell expr $$(nproc) + 1)
# `make test DATABASES=` runs every test on both, and takes a third longer.
DATABASES ?= --one-database

.PHONY: install run demo screenshot quick test check-compose check-image lint format replay bench soak fixtures snapshots fuzz lock clean

install: .venv/installed
	@echo "The command is $(BIN)/skillpin"

run: .venv/installed
	@exec $(BIN)/skillpin serve $(ARGS)

demo: .venv/installed
	@exec $(BIN)/python scripts/demo.py .demo $(ARGS)

screenshot: .venv/installed-dev
	@scripts/ensure-servers.sh
	$(BIN)/python scripts/screenshot.py docs/review.png

quick: lint
	$(BIN)/pytest -q -n auto --dist worksteal --quick

test: lint
	@scripts/ensure-servers.sh
	@scripts/ensure-npm-tools.sh
	@scripts/ensure-gitea.sh
	$(BIN)/pytest -n $(TEST_PROCESSES) --dist worksteal $(DATABASES)

check-compose: | $(BIN)/python
	@scripts/check-compose.sh

# Needs buildah. ARGS go to its build: ARGS="--build-arg BASE=IMAGE" names another base image.
check-image: .venv/installed-dev
	@command -v buildah >/dev/null || { echo "This needs buildah. On Debian: apt-get install buildah"; exit 1; }
	@scripts/ensure-servers.sh
	buildah build $(ARGS) --file deploy/Dockerfile --tag localhost/skillpin:check .
	$(BIN)/pytest tests/system/check_image.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/deptry worker models

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Every commit of the corpus histories; `make test` replays a sample.
replay: .venv/installed-dev
	@scripts/ensure-servers.sh
	@scripts/ensure-npm-tools.sh
	$(BIN)/pytest -n auto tests/corpus --full-replay

bench: .venv/installed-dev
	@scripts/ensure-servers.sh
	@scripts/ensure-npm-tools.sh
	$(BIN)/python -m tests.bench $(ARGS)

soak: .venv/installed-dev
	@scripts/ensure-servers.sh
	$(BIN)/python -m tests.soak $(ARGS)

fixtures: .venv/installed-dev
	$(BIN)/python -m tests.compatibility.fixtures

snapshots: .venv/installed-dev
	$(BIN)/python -m tests.compatibility.surface

# ARGS are the seconds for each target, then the targets: ARGS="300 addresses".
fuzz: .venv/installed-fuzz
	$(BIN)/python -m tests.fuzz $(ARGS)

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml -o requirements.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --extra semantic --group dev -c requirements.txt -o requirements-dev.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group fuzz -o requirements-fuzz.txt

clean:
	rm -rf .venv .tools .demo .fuzz dist

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "skillpin needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	@$(PYTHON) -m venv .venv || \
		{ rm -rf .venv; echo "Python cannot make a virtual environment. On Debian: apt-get install python3-venv"; exit 1; }

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	@echo "Installing into .venv"
	@$(PIP) install -r requirements.txt
	@$(PIP) install --no-deps -e .
	@$(BIN)/python -m compileall -q worker models
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	@echo "Installing the development tools"
	@$(PIP) install -r requirements-dev.txt
	@touch $@

.venv/installed-fuzz: requirements-fuzz.txt .venv/installed
	@$(PIP) install -r requirements-fuzz.txt
	@touch $@
