#!/bin/sh
# Usage: check_install.sh PYTHON SOURCE
# Installs SOURCE, without extras, into a new environment, and runs the main path's tests against that copy.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$1" -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --no-compile "$2" pytest hypothesis
cd "$scratch"
venv/bin/python -c 'import facelatch, sys; assert facelatch.__file__.startswith(sys.prefix); print(sys.version)'
venv/bin/facelatch --version
venv/bin/pytest --quiet -p no:cacheprovider -k 'n07_2 or uninvited or worker_killed' \
    "$checkout/tests/door_stories/test_main_path.py" "$checkout/tests/live/test_rtsp.py"
