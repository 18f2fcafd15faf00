#!/usr/bin/env bash
# Builds hacoo and installs it in DIR, without root. Run again, it upgrades the program and keeps
# DIR/hacoo.env, DIR/start-server.sh and the state.
set -euo pipefail
if [[ $# != 1 || $1 == -* ]]; then
    echo "Usage: $0 DIR" >&2
    exit 2
fi
source=$(dirname "$(dirname "$(realpath "$0")")")
mkdir -p "$1"
target=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

build=$source/build
[[ -w $build || (! -e $build && -w $source) ]] || build=$scratch/build
generator=()
[[ -e $build/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
if ! cmake -S "$source" -B "$build" "${generator[@]}" --log-level=WARNING; then
    echo "Something that the build needs is missing. docs/guides/install.md lists the packages." >&2
    exit 1
fi
cmake --build "$build" --parallel "$(nproc)"
cmake --install "$build" --prefix "$target" >/dev/null

if [[ ! -e $target/hacoo.env ]]; then
    install -m 600 /dev/stdin "$target/hacoo.env" <<SETTINGS
# Source this in sh or bash to use this installation. start-server.sh reads it too.
hacoo_prefix=$(printf "'%s'" "${target//\'/\'\\\'\'}")
export HACOO_HOME="\$hacoo_prefix/state"
export PATH="\$hacoo_prefix/bin:\$PATH"
export PYTHONPATH="\$hacoo_prefix/lib/hacoo/sdk/python\${PYTHONPATH:+:\$PYTHONPATH}"
export TCLLIBPATH="{\$hacoo_prefix/lib/tcltk} \${TCLLIBPATH:-}"
export PKG_CONFIG_PATH="\$hacoo_prefix/lib/pkgconfig\${PKG_CONFIG_PATH:+:\$PKG_CONFIG_PATH}"

$(sed 's/^#HACOO/#export HACOO/' "$source/packaging/hacoo.env")
SETTINGS
fi
[[ -e $target/start-server.sh ]] || install -m 755 /dev/stdin "$target/start-server.sh" <<'START'
#!/bin/sh
# Runs the server in the foreground. Options go to 'hacoo serve'.
set -ae
here=$(dirname "$(realpath "$0")")
. "$here/hacoo.env"
exec "$here/bin/hacoo" serve "$@"
START

# The smoke test has a home of its own, so it disturbs no server that is running.
(
    set -a +u
    # shellcheck source=/dev/null
    source "$target/hacoo.env"
    cd "$scratch"
    "$target/bin/hacoo" adapter new smoke >/dev/null 2>&1
    "$target/bin/hacoo" adapter test smoke
) || {
    echo "hacoo is installed in $target, but its smoke test failed, as shown above." >&2
    exit 1
}
echo "hacoo is installed and works. Start it with $target/start-server.sh, or if it is running,"
echo "source $target/hacoo.env and run 'hacoo restart'."
