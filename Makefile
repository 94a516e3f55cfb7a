.PHONY: serve test lint constraints platforms

export PATH := $(PATH):$(CURDIR)/.tools/uv/bin

# Flags for the server, as in: make serve ARGS="--port 8800"
serve:
	@scripts/install.sh
	@.venv/bin/apostil serve $(ARGS)

test:
	@scripts/install.sh --group dev
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint:
	@scripts/install.sh --group dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

platforms:
	@scripts/check-platforms.sh

constraints:
	uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file constraints.txt
