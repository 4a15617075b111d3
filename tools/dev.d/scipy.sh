# shellcheck shell=bash
# SciPy's own tests of scipy.ndimage, run against voxslab.ndimage. See docs/reference/python/ndimage.md.

describe 'scipy [ARG...]' "SciPy's tests on voxslab.ndimage: --update, or arguments for pytest"

command_scipy() {
    local records=$PWD/build/scipy-tests.json update=()
    [[ $* != --update ]] || { update=(--update) && shift; }
    set_up "${test_needs[@]}"
    # The plugin relies on private names of this very version.
    "$venv/bin/python" -c 'import hypothesis, scipy, xdist' 2>/dev/null ||
        install_from_pypi scipy==1.17.1 pytest pytest-xdist hypothesis
    configure build --buildtype=release
    ninja -C build python-package

    # From the build folder, since the tests leave files where they run.
    (cd build && PYTHONPATH=$PWD/python:$PWD/../tools/scipy_tests "$venv/bin/python" -B -m pytest \
        -p plugin -p no:cacheprovider --pyargs scipy.ndimage -m 'not slow' -q -n auto \
        --disable-warnings --records="$records" "$@")
    (($#)) || python3 tools/scipy_tests/table.py "$records" docs/reference/python/ndimage.md "${update[@]}"
}
