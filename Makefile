PYTHON ?= python3
BIN := .venv/bin
# One worker runs a whole file, and takes files in order, so that they share their folder's fixtures.
PYTEST := $(BIN)/pytest --numprocesses $(or $(WORKERS),logical --maxprocesses 4) --dist loadfile --no-loadscope-reorder

.PHONY: fuzz cluster drills soak adapters clis run setup test test-full test-slow lint format bench requirements translations

run: setup
	$(BIN)/python manage.py serve --demo $(if $(PORT),--port $(PORT))

setup: .venv/.runtime

test: .venv/.tools
	$(PYTEST) -m "not slow"

test-full: test
	$(MAKE) test-slow

# What `make test` leaves out.
test-slow: .venv/.tools
	$(PYTEST) -m "slow and not serial"
	$(BIN)/pytest -m serial
	$(PYTEST) -m "database and not serial" --database postgres
	$(BIN)/pytest -m "database and serial" --database postgres
	$(MAKE) adapters

# The frameworks get an environment of their own: one of them imports as `agents`, like our app.
adapters: .venv/.tools .venv-adapters/.ready
	cd client && ../.venv-adapters/bin/mypy
	.venv-adapters/bin/pytest tests/adapters

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.tools
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# The real coding CLIs against a stand-in model. It needs Node 20 and about 1 GB, so CI leaves it out.
clis: .venv/.tools
	npm install --prefix tests/clis --ignore-scripts --no-audit --no-fund --no-package-lock
	$(BIN)/pytest tests/clis/runs.py $(ARGS)

# Atheris is not pinned with the other tools, since it has no wheels for some platforms.
fuzz: .venv/.tools
	FUZZ_EXAMPLES=$(or $(EXAMPLES),100) $(BIN)/pytest tests/guards/test_openapi.py
	$(BIN)/python -m pip install --quiet --disable-pip-version-check atheris
	$(BIN)/python -m tests.guards.fuzz $(ARGS)

bench: .venv/.tools
	$(BIN)/python -m bench $(ARGS)

cluster: setup
	$(BIN)/python -m deploy.local $(if $(PORT),--port $(PORT)) $(ARGS)

drills: .venv/.tools
	$(BIN)/python -m tests.drills $(ARGS)

soak: .venv/.tools
	$(BIN)/python -m tests.drills.soak $(ARGS)

# Gathers the console's sentences into console/locale, and compiles them. It needs GNU gettext.
translations: .venv/.tools
	$(BIN)/python manage.py makemessages --all $(GATHER) --domain django
	$(BIN)/python manage.py makemessages --all $(GATHER) --domain djangojs
	$(BIN)/python manage.py compilemessages --verbosity 0 --ignore '.*'
GATHER := --verbosity 0 --add-location file --no-obsolete --ignore tests --ignore client

# Pins what pyproject.toml lists, for every platform and supported Python.
requirements:
	$(BIN)/uv pip compile pyproject.toml $(PIN) -o requirements.txt
	$(BIN)/uv pip compile pyproject.toml $(PIN) --extra dev -c requirements.txt -o requirements-dev.txt
	$(BIN)/uv pip compile client/pyproject.toml $(PIN) --all-extras -o tests/adapters/requirements.txt
PIN := --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make requirements"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Fivewire needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	$(BIN)/python -m compileall -q accounts agents alerts audit channels_core console control ops screening trials web client/fivewire
	@touch $@

.venv/.tools: .venv/.runtime requirements-dev.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@

.venv-adapters/.ready: client/pyproject.toml tests/adapters/requirements.txt | $(BIN)/python
	$(BIN)/python -m venv .venv-adapters
	.venv-adapters/bin/python -m pip install --quiet --disable-pip-version-check -r tests/adapters/requirements.txt -e client
	@touch $@
