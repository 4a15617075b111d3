# shellcheck shell=bash
# Configures build folders, and runs the tests in them.

# configure FOLDER OPTION...
configure() {
    local again='' log
    [[ ! -f $1/build.ninja ]] || again=--reconfigure
    say "Building in $1/"
    log=$(meson setup $again -Dio=enabled "$@" 2>&1) || die "Meson failed:"$'\n'"$log"
}

build_release_with_tests() {
    configure build --buildtype=release -Dtests=enabled -Dwerror="${VOXSLAB_WERROR:-false}"
    ninja -C build
}

# run_tests FOLDER ARG...
run_tests() {
    local log=$1/meson-logs/testlog.json status=0
    [[ $1 == build-windows ]] || require_device "$1/tools/voxslab/voxslab"
    rm -f "$log"
    meson test --print-errorlogs -C "$@" || status=$?
    python3 tools/count_tests.py "$log"
    return "$status"
}
