# shellcheck shell=bash
# What other programs get: the installed files, and the libraries' symbols.

describe package 'install from the release archive, and build programs against it'
describe 'wheel [WAY...]' 'install the Python package with pip, from: archive folder git'
describe structure 'check the order of the folders, the exports, and what the core links'

command_package() {
    set_up libepoxy-dev libopenmpi-dev openmpi-bin \
        git:git g++:c++ cmake:cmake zsh:zsh groff-base:groff binutils:readelf
    tests/package/check.sh
}

command_wheel() {
    set_up git:git
    python3 -c 'import ensurepip' 2>/dev/null || require python3-venv
    tests/package/check_pip.sh "$@"
}

command_structure() {
    set_up "${test_needs[@]}" binutils:readelf
    build_release_with_tests
    python3 tools/check_structure.py build
    say "No faults found"
}
