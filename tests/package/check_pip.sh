#!/usr/bin/env bash
# Installs the Python package into fresh virtual environments, and uses it: check_pip.sh [WAY...]
# $VOXSLAB_TEST_PYTHONS lists further Pythons that must run the same wheel.
# shellcheck source=tests/package/outside.sh
source "$(dirname "${BASH_SOURCE[0]}")/outside.sh"
export VOXSLAB_CACHE_DIR=$work/cache PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH

# install_and_use PYTHON WHAT
install_and_use() {
    rm -rf venv
    "$1" -m venv venv
    quietly venv/bin/pip install --no-compile "$2"
    expect "$(venv/bin/pip show voxslab | grep Requires)." 'Requires: numpy.'
    venv/bin/python "$checkout/tests/package/app.py"
    expect "$(venv/bin/voxslab stat ramp.npy --json)" '"max": 184,'
}

# The wheel is built from the source archive, as pip does when it installs one.
from_archive() {
    local python
    python3 -m venv builder
    quietly builder/bin/pip install build
    quietly builder/bin/python -m build --outdir dist repository
    for python in python3 ${VOXSLAB_TEST_PYTHONS-}; do
        install_and_use "$python" dist/voxslab-*-py3-none-*.whl
    done
}

from_folder() { install_and_use python3 ./repository; }
from_git() { install_and_use python3 "git+file://$work/repository"; }

(($#)) || set -- archive folder git
make_repository
cd "$work"
for way; do
    [[ $(type -t "from_$way") == function ]] || fail "there is no way '$way'"
    "from_$way"
    printf 'ok: pip installs from the %s\n' "${way/git/git URL}"
done
