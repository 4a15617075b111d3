# shellcheck shell=bash
# The test suite, plain and under sanitizers.

describe 'test [ARG...]' 'run the tests; arguments go to "meson test"'
describe 'sanitize [ARG...]' 'the tests under ASan and UBSan, with warnings as errors'

command_test() {
    set_up "${test_needs[@]}"
    build_release_with_tests
    run_tests build "$@"
}

command_sanitize() {
    # PoCL alone, unless the caller chose: other drivers leak from modules that they unload,
    # which no suppression can name.
    local pocl=/etc/OpenCL/vendors/pocl.icd
    set_up "${test_needs[@]}"
    [[ -n ${OCL_ICD_VENDORS-} || -f $pocl ]] || require pocl-opencl-icd
    [[ ! -f $pocl ]] || export OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-$pocl}

    configure build-sanitize --buildtype=debugoptimized -Dtests=enabled -Dwerror=true \
        -Db_sanitize=address,undefined -Db_lundef=false
    ninja -C build-sanitize
    # LLVM in PoCL replaces a thread's signal stack, which ASan then fails to unmap at its exit.
    export ASAN_OPTIONS=use_sigaltstack=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
    export LSAN_OPTIONS="suppressions='$PWD/tools/driver-leaks.supp':print_suppressions=0"
    export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
    run_tests build-sanitize "$@"
}
