PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-deps
LOCK := uv pip compile --quiet --universal --generate-hashes --no-header --no-annotate \
	pyproject.toml --extra matrix --extra postgres --group build

.PHONY: run test lint docs lock

run: .venv/installed
	@$(BIN)/seedgate run

# With bytecode, whatever the environment says: each worker and each child process would compile everything again.
# The Matrix tests share one Synapse, so they run apart. If it, or the OpenID provider, cannot be installed,
# its tests are skipped, except in CI.
test: .venv/installed-dev
	-$(BIN)/python -m tests.synapse
	-$(BIN)/python -m tests.oidc
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -rfEs -m "not synapse"
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -rfEs -m synapse tests/channels/matrix

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run it after changing a setting or a command. It writes two reference pages and the JSON Schemas.
docs: .venv/installed
	$(BIN)/python -m docs.generate

# Needs uv. Run it after changing the dependencies in pyproject.toml.
lock:
	$(LOCK) --output-file requirements.lock
	cp requirements.lock requirements-dev.lock  # so that both pin the same versions
	$(LOCK) --extra otel --group dev --output-file requirements-dev.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Seedgate needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.lock pyproject.toml | $(BIN)/python
	@echo "Installing into .venv. The first time takes a minute or two."
	$(INSTALL) --require-hashes -r requirements.lock
	$(INSTALL) --no-build-isolation --editable .
	@$(BIN)/python -m compileall -q seedgate gateway channels
	@touch $@

.venv/installed-dev: requirements-dev.lock .venv/installed
	$(INSTALL) --require-hashes -r requirements-dev.lock
	@touch $@
