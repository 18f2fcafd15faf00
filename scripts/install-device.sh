#!/usr/bin/env bash
# Makes this workstation a device, without root: copies a built hacoo into ~/.local, joins the
# server and starts the user-level systemd unit. With no arguments it upgrades a device.
#
#   scripts/install-device.sh INVITE --share FOLDER
#
# HACOO_BUILD names the folder that holds the built programs; the default is this checkout's.
set -euo pipefail

build=${HACOO_BUILD:-$(dirname "$(realpath "$0")")/../build}
target=$HOME/.local/lib/hacoo

if ! "$build/hacoo" --version >/dev/null || ! command -v bwrap >/dev/null; then
    echo "This needs bubblewrap, and a hacoo in $build that runs here: run make, or set HACOO_BUILD." >&2
    exit 1
fi

# A copy, since whoever can write to the programs could approve their own commands.
mkdir -p "$HOME/.local/lib" "$HOME/.local/bin"
draft=$(mktemp -d "$target.XXXXXX")
trap 'rm -rf "$draft"' EXIT
cp -RL "$build"/{hacoo,hacoo-keeper,hacoo-stub,hacoo-design,hacoo-reads,hacoo-reads.so,libhacoofork.so} "$draft"
cp -RL "$build"/{adapters,agents,pdks,sdk,skills,workflows} "$draft"
"$draft/hacoo" device stop >/dev/null
rm -rf "$target"
mv "$draft" "$target"
ln -sfn "$target/hacoo" "$HOME/.local/bin/hacoo"

[ $# -eq 0 ] || "$target/hacoo" device join "$@"
"$target/hacoo" device install
