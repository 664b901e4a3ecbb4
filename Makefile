PYTHON ?= python3
export VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run setup browser test check wheels bench lock

run:
	$(PYTHON) run.py dashboard $(ARGS)

setup:
	$(PYTHON) run.py setup

# Chromium, if there is none: the system's package where we may install one, else Playwright's download.
browser: setup
	@$(BIN)/python -m scripts.browser \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium firefox-esr >/dev/null; } \
		|| $(BIN)/playwright install chromium \
		|| echo "No Chromium: the browser tests will be skipped."

test: browser
	$(PYTHON) run.py test $(ARGS)

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheels: setup
	$(BIN)/python -m scripts.wheels

bench: browser
	$(BIN)/python -m benchmarks $(ARGS)

# This does not depend on setup, which fails while the lock file contradicts pyproject.toml.
lock:
	$(BIN)/uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" pyproject.toml -o requirements.lock
