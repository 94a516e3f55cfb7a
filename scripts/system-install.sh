#!/bin/sh
# Installs packages with the system's package manager: system-install.sh NAME...
set -eu

sudo=""
[ "$(id -u)" = 0 ] || sudo=sudo
has() { command -v "$1" >/dev/null; }

if has apt-get; then
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
elif has brew; then
    brew install "$@"
elif has dnf; then
    $sudo dnf install -y "$@"
elif has pacman; then
    $sudo pacman -S --noconfirm --needed "$@"
elif has apk; then
    $sudo apk add "$@"
else
    echo "No known package manager is here. Install $* yourself, then run this again." >&2
    exit 1
fi
