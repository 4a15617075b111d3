# shellcheck shell=bash
# The test suite, plain and under sanitizers.

describe 'test [ARG...]' 'run the tests: [--full] [--all-drivers], then arguments for "meson test"'
describe 'sanitize [ARG...]' 'the tests under ASan and UBSan, with warnings as errors'
describe races 'the threading tests under ThreadSanitizer'

command_test() {
    local command=test_default_device
    while [[ ${1-} == --full || ${1-} == --all-drivers ]]; do
        [[ $1 != --full ]] || export VOXSLAB_TEST_FULL=1
        [[ $1 != --all-drivers ]] || command=command_drivers
        shift
    done
    "$command" "$@"
}

test_default_device() {
    set_up "${test_needs[@]}"
    build_release_with_tests
    run_tests build "$@"
}

# PoCL alone, unless the caller chose. Other drivers leak from modules that they unload, which no
# suppression can name, and synchronise in ways that ThreadSanitizer cannot see.
set_up_for_sanitizers() {
    local pocl=/etc/OpenCL/vendors/pocl.icd
    set_up "${test_needs[@]}"
    [[ -n ${OCL_ICD_VENDORS-} || -f $pocl ]] || require pocl-opencl-icd
    [[ ! -f $pocl ]] || export OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-$pocl}
    # GCC 12's sanitizers guess the size of a driver's thread-local block from its address. Now and
    # then they guess wrong, and crash.
    export ASAN_OPTIONS=intercept_tls_get_addr=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
    export TSAN_OPTIONS=intercept_tls_get_addr=0${TSAN_OPTIONS:+:$TSAN_OPTIONS}
}

command_sanitize() {
    set_up_for_sanitizers
    # Without ISA-L, so that the tests also cover zlib's side of lib/io/bytes/codec.h.
    # -Og builds in a third of the time of -O2, and leaves more accesses in to be checked.
    configure build-sanitize --buildtype=plain -Doptimization=g -Dc_args=-g1 -Dtests=enabled \
        -Disal=disabled \
        -Dwerror=true -Db_sanitize=address,undefined -Db_lundef=false
    ninja -C build-sanitize
    # LLVM in PoCL replaces a thread's signal stack, which ASan then fails to unmap at its exit.
    export ASAN_OPTIONS=use_sigaltstack=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
    export LSAN_OPTIONS="suppressions='$PWD/tools/driver-leaks.supp':print_suppressions=0"
    export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
    run_tests build-sanitize "$@"
}

configure_for_races() {
    configure build-races --buildtype=debug -Dtests=enabled -Db_sanitize=thread \
        -Db_lundef=false "$@"
}

command_races() {
    set_up_for_sanitizers
    configure_for_races -Dio=disabled
    ninja -C build-races tools/voxslab/voxslab
    export TSAN_OPTIONS=halt_on_error=1${TSAN_OPTIONS:+:$TSAN_OPTIONS}
    # The last three programs take the pattern, and run only the cases that match.
    run_tests build-races support transfers formats faults chains --test-args='*threads*'
}
