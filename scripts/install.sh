#!/bin/sh
# Brings uv and Redis if they are missing, then installs Apostil in .venv. Arguments go to `uv pip install`.
set -eu
cd "$(dirname "$0")/.."
PATH="$PATH:$PWD/.tools/uv/bin"
has() { command -v "$1" >/dev/null; }

if ! uv --version >/dev/null 2>&1; then
    echo "uv is missing. Installing it in .tools/uv."
    if ! python3 -m pip --version >/dev/null 2>&1; then
        echo "That needs pip. Installing it with the system's package manager."
        scripts/system-install.sh python3-pip
    fi
    python3 -m pip install --quiet --upgrade --target .tools/uv uv
    PATH="$PWD/.tools/uv/bin:$PATH"
fi

if [ -z "${APOSTIL_REDIS_URL:-}" ] && ! has redis-server && ! has valkey-server; then
    echo "Redis is missing. Installing it with the system's package manager."
    if has apt-get; then
        scripts/system-install.sh redis-server
    elif has brew || has apk; then
        scripts/system-install.sh redis
    else
        scripts/system-install.sh valkey
    fi
fi

if [ ! -x .venv/bin/python ]; then
    echo "Installing Apostil and its libraries in .venv."
    uv venv --quiet --python ">=3.11" .venv
fi
add() { uv pip install --quiet --compile-bytecode --python .venv "$@"; }
add --constraints constraints.txt --editable . "$@"

# An extra is never compiled. Where its pinned release has no wheel, an older one may.
extra() {
    wheels="--only-binary :all: --no-binary odfpy --requirements pyproject.toml --extra $1"
    add $wheels --constraints constraints.txt 2>/dev/null || add $wheels 2>/dev/null ||
        echo "The extra '$1' has no wheel for this Python and system, or could not be downloaded. $2"
}
extra re2 "Patterns give the same matches, more slowly."
extra embeddings "Library search is by keyword alone."
extra ocr "Scans fail as needs_ocr."
