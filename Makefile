PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run setup browser test check bench lock

run: setup
	$(BIN)/pursuit dashboard $(ARGS)

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements.lock
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pursuit-mesa needs Python 3.11 or newer")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(VENV) -r requirements.lock -e .
	touch $@

# Chromium, if there is none: the system's package where we may install one, else Playwright's download.
browser: setup
	@$(BIN)/python -m scripts.browser \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium firefox-esr >/dev/null; } \
		|| $(BIN)/playwright install chromium \
		|| echo "No Chromium: the browser tests will be skipped."

test: browser
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: browser
	$(BIN)/python -m benchmarks $(ARGS)

lock: setup
	$(BIN)/uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" pyproject.toml -o requirements.lock
