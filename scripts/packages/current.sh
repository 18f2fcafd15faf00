#!/usr/bin/env bash
# Installs conda-forge's current Yosys and Verilator. Delete .venv/current to get newer ones.
set -euo pipefail
[[ -x .venv/current/bin/yosys && -x .venv/current/bin/verilator ]] && exit

if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba on PATH. Install it, or use another conda client to put" \
        "conda-forge's yosys and verilator in the prefix $PWD/.venv/current." >&2
    exit 1
fi
echo "Installing the current yosys and verilator"
mkdir -p .venv
micromamba create --quiet --yes --prefix "$(realpath .venv)/current" \
    --override-channels --channel conda-forge yosys verilator
