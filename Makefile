PYTHON ?= python3
BIN := .venv/bin
COMMA := ,

.PHONY: run test lint

run: .venv/installed
	$(BIN)/howhard serve --demo $(ARGS)

test: .venv/installed-test
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "howhard needs Python 3.11 or newer: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a few minutes, most of them for torch."
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable .
	@touch $@

# Extras, such as installed-test or installed-test,lint.
.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable '.[$*]'
	@touch $@ .venv/installed $(addprefix .venv/installed-,$(subst $(COMMA), ,$*))
