# shellcheck shell=bash
# The package tests work in a scratch folder, outside the checkout. Their argument is game.zip.
set -euo pipefail

archive=$1
source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -R "$source_dir/tests/package" consumers

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

build() {
    cmake --build "$1" --parallel "$(getconf _NPROCESSORS_ONLN)"
}

play() {
    [[ $("$1" "$archive") == "the fireball is alive" ]] || fail "$1 did not spawn its fireball"
}

# use_tool COMMAND...: runs the tool that tool.c makes.
use_tool() {
    [[ $("$@" ls -m "$archive") == *from-setup.txt* ]] || fail "$* did not run its setup"
}
