# shellcheck shell=bash
# libFuzzer on the targets of tests/fuzz/.

describe 'fuzz [SECONDS] [TARGET]' 'fuzz one parser, or each, for that long (default: 60)'

require_clang_runtime() {
    require clang:clang
    local version
    version=$(clang -dumpversion)
    [[ -f $(clang -print-runtime-dir)/libclang_rt.fuzzer-$(uname -m).a ]] ||
        require "libclang-rt-${version%%.*}-dev"
}

# fuzz_target NAME SECONDS. The project's own files that end in .NAME are seeds too.
fuzz_target() {
    local corpus=build-fuzz/corpus/$1 log=build-fuzz/$1.log
    ninja -C build-fuzz "tests/fuzz/fuzz_$1"
    mkdir -p "$corpus" build-fuzz/findings
    find cl docs examples tools -name "*.$1" -exec cp {} "$corpus" \;
    say "Fuzzing $1 for $2 s"
    if ! "build-fuzz/tests/fuzz/fuzz_$1" -max_total_time="$2" -max_len=4096 -timeout=25 \
        -artifact_prefix="build-fuzz/findings/$1-" "$corpus" "tests/fuzz/corpus/$1" 2>"$log"; then
        tail -n 60 "$log" >&2
        die "fuzzing found a fault; mend it, and keep its input in tests/fuzz/corpus/$1/"
    fi
    tail -n 2 "$log"
}

command_fuzz() {
    local seconds=${1-60} targets target
    [[ $seconds =~ ^[1-9][0-9]*$ && $# -le 2 ]] || die "usage: tools/dev fuzz [SECONDS] [TARGET]"
    targets=$(cd tests/fuzz/corpus && echo *)
    [[ $# -lt 2 || " $targets " == *" $2 "* ]] || die "no target '$2'; choose from: $targets"
    set_up "${test_needs[@]}"
    require_clang_runtime
    CC=clang configure build-fuzz --buildtype=plain -Doptimization=1 -Dtests=enabled \
        -Db_sanitize=address,undefined -Db_lundef=false \
        -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all -gline-tables-only'
    for target in ${2-$targets}; do
        fuzz_target "$target" "$seconds"
    done
}
