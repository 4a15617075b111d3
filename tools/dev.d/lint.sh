# shellcheck shell=bash
# Formatters and linters.

describe 'lint [--quick]' 'clang-format, clang-tidy, ruff, mypy and shellcheck'

lint_needs=(clang-format:clang-format clang-tidy:clang-tidy mypy:mypy shellcheck:shellcheck
    mingw-w64-x86-64-dev)

# on_files PATTERN COMMAND...: appends the project's files that match to an xargs command line.
on_files() {
    find cl examples include lib packaging python tests tools -name "$1" -print0 | xargs -0 -r "${@:2}"
}

# Reads NUL-separated files. Leaves out the count of the warnings that it hid in system headers.
tidy_each() {
    xargs -0 -r -n 1 -P "$(getconf _NPROCESSORS_ONLN)" clang-tidy --quiet -p build "$@" 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# The files for Windows borrow their neighbours' commands, with MinGW's headers before the host's.
tidy() {
    local status=0 target=x86_64-w64-mingw32 windows='windows[^/]*\.c$'
    on_files '*.c' printf '%s\0' | grep -zv "$windows" | tidy_each "$@" || status=1
    on_files '*.c' printf '%s\0' | grep -z "$windows" | tidy_each "$@" \
        --extra-arg={--target=$target,-isystem/usr/$target/include,-idirafter/usr/include} || status=1
    return $status
}

check_types() {
    find cl examples packaging python tools -name '*.py' -print0 |
        xargs -0 -r mypy --strict --cache-dir build/mypy-cache
}

command_lint() {
    [[ $* == '' || $* == --quick ]] || die "usage: tools/dev lint [--quick]"
    # Most of the time goes to the few functions that use up the analyser's budget of steps.
    local steps=225000
    [[ $* != --quick ]] || steps=25000
    set_up "${test_needs[@]}" "${lint_needs[@]}"
    have ruff || install_from_pypi 'ruff~=0.17.8'
    build_release_with_tests # clang-tidy needs the compile commands and the generated headers.

    say "Linting"
    local failed=''
    on_files '*.[ch]' clang-format --dry-run --Werror || failed+=' clang-format'
    tidy --extra-arg={-Xclang,-analyzer-config,-Xclang,"max-nodes=$steps"} || failed+=' clang-tidy'
    on_files '*.py' ruff check --no-cache --line-length 100 || failed+=' ruff'
    check_types || failed+=' mypy'
    # One script, as tools/dev runs them: the parts share variables.
    cat tools/dev tools/dev.d/*.sh >build/dev.sh
    shellcheck -x build/dev.sh .ci/run tests/package/*.sh || failed+=' shellcheck'
    [[ -z $failed ]] || die "these found faults:$failed"
    say "No faults found"
}
