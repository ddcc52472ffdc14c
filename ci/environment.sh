# Sourced by the scripts beside it: goes to the checkout, and sets up and activates its venv.
#   LAYERCHECK_VENV      where the venv lives (default: .venv)
#   LAYERCHECK_UNPINNED  1 installs the newest releases instead of those in ci/constraints.txt
#   PYTHON               the interpreter to make the venv from (default: python3)
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

venv=${LAYERCHECK_VENV:-.venv}
[ -f "$venv/pyvenv.cfg" ] || "${PYTHON:-python3}" -m venv "$venv"
[ -d "$venv/Scripts" ] && scripts=$venv/Scripts || scripts=$venv/bin
PATH=$(cd "$scripts" && pwd):$PATH

pins=(--constraint ci/constraints.txt)
[ "${LAYERCHECK_UNPINNED:-}" != 1 ] || pins=(--upgrade --upgrade-strategy eager)
wanted="$PWD ${pins[*]} $(cat setup.cfg ci/constraints.txt | cksum)"
if [ "${LAYERCHECK_UNPINNED:-}" = 1 ] || [ "$wanted" != "$(cat "$venv/installed" 2>/dev/null)" ]; then
    python -m pip install --quiet "${pins[@]}" --editable ".[litert,nightly,dev]"
    echo "$wanted" > "$venv/installed"
fi
export TF_CPP_MIN_LOG_LEVEL=${TF_CPP_MIN_LOG_LEVEL:-2}
