PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --constraint constraints.txt

# Most of what is installed is never imported. The rest is compiled once, on first use.
unexport PYTHONDONTWRITEBYTECODE
# Some tests run make themselves.
unexport MAKEFLAGS MFLAGS

.PHONY: demo test test-slow clients lint format agentdojo programs

# Compile the examples, play an injected support mail through a real OPA, and explain the denial.
demo: $(VENV)/.demo
	$(BIN)/apc compile manifests/
	$(BIN)/python examples/injected_mail.py
	$(BIN)/apc explain

test: programs
	$(BIN)/pytest -q -n auto --dist worksteal -m 'not slow'

# All that needs the solver, PostgreSQL or another server, and random manifests, fuzzers and benchmarks.
test-slow: programs
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

# The real Claude Code, Codex and Gemini CLI against a scripted model, with no network but loopback. Needs Linux and tmux.
# To renew the events that `make test-slow` replays: make clients RECORD=1
clients: programs
	$(BIN)/python -m scripts.clients_for_tests
	RECORD=$(RECORD) unshare --map-root-user --net sh -c 'ip link set lo up && $(BIN)/pytest -q tests/clients/live_*.py'

lint: programs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/check_rego.py generated
	$(BIN)/apc compile --check --strict manifests/
	$(BIN)/apc lint manifests/
	$(BIN)/apc verify manifests/

format: $(VENV)/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# Replay AgentDojo through the gate. For a part of it: make agentdojo ARGS='--suite slack --row full'
agentdojo: $(VENV)/.benchmarks
	@$(BIN)/python -m benchmarks.agentdojo $(ARGS)

programs: $(VENV)/.dev
	$(BIN)/python scripts/programs_for_tests.py
	$(BIN)/python -c 'from apc.opa.binary import find_opa; find_opa()'

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "apc needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[opa]'
	@touch $@

$(VENV)/.benchmarks: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[benchmarks]'
	@touch $@ $(VENV)/.demo

# uv installs this many packages in seconds. It ignores pip's configuration, so pip remains for a machine that needs it.
$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable '.[dev]' \
		|| $(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.demo $(VENV)/.benchmarks
