# shellcheck shell=bash
# What programs that were built against a release rely on. See docs/how-it-works/testing.md.

describe 'abi [--record]' 'compare the libraries with the released ABI, or record this version'

command_abi() {
    [[ $* == '' || $* == --record ]] || die "usage: tools/dev abi [--record]"
    set_up "${test_needs[@]}" abigail-tools:abidiff
    # build-races has debug information, and after `tools/dev races` only the add-ons are left to
    # compile.
    configure_for_races -Dio=enabled -Dgl=enabled -Dmpi=enabled
    meson compile -C build-races voxslab-{io,job,gl,mpi}:shared_library
    python3 tools/check_abi.py build-races "$@"
}
