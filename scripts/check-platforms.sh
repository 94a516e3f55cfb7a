#!/bin/sh
# Checks that the pinned libraries install with no compiler on each platform that the docs name, and that each
# extra has wheels where docs/installing.md says so. It installs nothing.
set -eu
cd "$(dirname "$0")/.."
failed=0

# check PYTHON PLATFORM MACOS EXTRA...; odfpy is pure Python, but published only as source.
check() {
    echo "Python $1 on $2 $3"
    resolve="uv pip compile --quiet pyproject.toml --only-binary :all: --no-binary odfpy"
    resolve="env ${3:+MACOSX_DEPLOYMENT_TARGET=$3} $resolve --python-version $1 --python-platform $2"
    shift 3
    $resolve --constraints constraints.txt >/dev/null || failed=1
    [ $# = 0 ] || $resolve $(printf ' --extra %s' "$@") >/dev/null || failed=1
}

for python in 3.11 3.14 3.15; do
    for processor in x86_64 aarch64; do
        if [ $python = 3.15 ]; then
            linux="re2" old_mac="" new_mac="re2"
        else
            linux="re2 embeddings ocr" new_mac=$linux old_mac=$linux
            [ $python = 3.11 ] || old_mac="re2"
        fi
        check $python $processor-manylinux_2_28 "" $linux
        check $python $processor-unknown-linux-musl ""
        check $python $processor-apple-darwin 13.0 $old_mac
        [ $processor = x86_64 ] || check $python $processor-apple-darwin 15.0 $new_mac
    done
done
exit $failed
