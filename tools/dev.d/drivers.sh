# shellcheck shell=bash
# The tests that need a device, on one OpenCL driver after another. See docs/how-it-works/drivers.md.

describe 'drivers [ARG...]' 'the device tests on each driver: [--quick] [DRIVER...] [-- TEST...]'

debian_drivers=(pocl rusticl oclgrind)
conda_drivers=(conda-pocl intel)
quick_tests=(digest schedules volumes)
# These read what other work-items write, and are right whichever value they get.
racing_kernels=(
    seed_runs unite_runs resolve_runs # cl/ops/components.cl
    find_exits join_trees flatten_trees leave_shores cross_plateaus link_downhill break_ties
    follow_links # cl/ops/watershed.cl
)
driver_home=$PWD/build/drivers

# conda_driver NAME PACKAGE: each in a folder of its own, since drivers disturb each other.
conda_driver() {
    local prefix=$driver_home/$1
    export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors
    [[ -d $OCL_ICD_VENDORS ]] || conda_install "$prefix" "$2"
}

# Leaves one driver visible. VOXSLAB_DEVICE names it, so that no context opens on another.
select_driver() {
    unset OCL_ICD_FILENAMES
    case $1 in
    pocl)
        require pocl-opencl-icd
        export OCL_ICD_VENDORS=pocl.icd VOXSLAB_DEVICE=+debian
        ;;
    rusticl)
        require mesa-opencl-icd
        export OCL_ICD_VENDORS=rusticl.icd RUSTICL_ENABLE=llvmpipe VOXSLAB_DEVICE=rusticl
        ;;
    oclgrind)
        require oclgrind
        export OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so VOXSLAB_DEVICE=Oclgrind
        export OCLGRIND_DATA_RACES=1
        export OCLGRIND_MAX_ERRORS=2000000000 # Else the intended races would hide later faults.
        # Inlining a function with a restrict parameter leaves an instruction that it cannot run.
        export OCLGRIND_BUILD_OPTIONS=-Drestrict=
        ;;
    conda-pocl)
        conda_driver "$1" pocl-cpu=7.1
        export VOXSLAB_DEVICE='PoCL 7.1' POCL_CACHE_DIR=$driver_home/$1/cache
        ;;
    intel)
        conda_driver "$1" intel-opencl-rt=2026.2
        # The driver vanishes if the system's older libstdc++ is loaded first.
        export VOXSLAB_DEVICE='Intel(R) OpenCL' LD_PRELOAD=$driver_home/$1/lib/libstdc++.so.6
        ;;
    esac
}

# Each report is a paragraph, whose second line names the kernel.
without_intended_races() {
    local IFS='|'
    awk -v RS= -v ORS='\n\n' "!/data race at global[^\\n]*\\n\\tKernel: (${racing_kernels[*]})\\n/"
}

# with_oclgrind_log FILE COMMAND...: Oclgrind's reports do not change an exit status, and each
# context truncates its log file. A pipe appends them all, those of child processes too.
with_oclgrind_log() {
    { (
        export OCLGRIND_LOG=/proc/$BASHPID/fd/9
        "${@:2}" || exit
    ) 9>&1 >&8 | without_intended_races >>"$1"; } 8>&1
}

# Oclgrind's tracking stops at some optimised code, and is slow without. It also forgets a buffer
# when part of it is written. So it gets a run of its own, on small volumes that are written whole.
tracking_uninitialised() {
    OCLGRIND_UNINITIALIZED=1 OCLGRIND_BUILD_OPTIONS='-cl-opt-disable -Dalways_inline=noinline' "$@"
}

# An empty log means something only if faults would have reached it.
check_that_oclgrind_reports() {
    local log=$driver_home/oclgrind-probe.log
    local run_faulty=(build/tools/voxslab/voxslab run tests/drivers/faulty.cl --size 2)
    : >"$log"
    OCL_ICD_VENDORS=/nonexistent oclgrind build/tools/voxslab/voxslab info --device Oclgrind >/dev/null ||
        die "the functions that Oclgrind's launcher preloads were passed over"
    VOXSLAB_CACHE_DIR=off with_oclgrind_log "$log" "${run_faulty[@]}" >/dev/null
    grep -q 'data race' "$log" || die "Oclgrind did not report a data race that is there"
    VOXSLAB_CACHE_DIR=off tracking_uninitialised with_oclgrind_log "$log" "${run_faulty[@]}" \
        >/dev/null
    grep -q 'Uninitialized' "$log" || die "Oclgrind did not report an uninitialised read"
}

# test_driver NAME MESON_ARG...
test_driver() {
    local name=$1 log=$driver_home/$1.log status=0
    say "Testing on $name"
    select_driver "$name"
    build/tools/voxslab/voxslab info --device "$VOXSLAB_DEVICE" >/dev/null ||
        die "the driver $name did not start, or is not the one expected"
    : >"$log"
    if [[ $name == oclgrind ]]; then
        set -- "$@" --timeout-multiplier 8 # It interprets kernels.
        set -- "$@" --no-suite=gl          # Its LLVM crashes in a process with Mesa's.
        check_that_oclgrind_reports
        tracking_uninitialised with_oclgrind_log "$log" \
            run_tests build --no-rebuild schedules --test-args=--small || status=$?
    fi
    with_oclgrind_log "$log" run_tests build --no-rebuild "${@:2}" || status=$?
    cp build/meson-logs/testlog.json "$driver_home/$name.json"
    [[ ! -s $log ]] || die "Oclgrind found faults; all are in $log:"$'\n'"$(head -n 40 "$log")"
    return "$status"
}

digest_of() { grep -Eo '# digest [0-9a-f]{16}' "$driver_home/$1.json" | cut -d ' ' -f 3; }

command_drivers() {
    local known=("${debian_drivers[@]}" "${conda_drivers[@]}") names=()
    local default=("${known[@]}") cut=(--no-suite={support,plan,lang,fuzz})
    while (($#)); do
        case $1 in
        --quick) default=("${debian_drivers[@]}") cut=("${quick_tests[@]}") ;;
        --) cut=(digest "${@:2}") && break ;;
        *)
            [[ $1 != *' '* && " ${known[*]} " == *" $1 "* ]] ||
                die "there is no driver '$1'; choose from ${known[*]}"
            names+=("$1")
            ;;
        esac
        shift
    done
    ((${#names[@]})) || names=("${default[@]}")
    set_up "${test_needs[@]}"
    build_release_with_tests
    mkdir -p "$driver_home"

    local name status digest first='' failed=''
    for name in "${names[@]}"; do
        : >"$driver_home/$name.json"
        # Not with `||`, which would make the subshell ignore `set -e`.
        set +e
        (set -e; test_driver "$name" "${cut[@]}")
        status=$?
        set -e
        ((status == 0)) || failed+=" $name"
        digest=$(digest_of "$name") || digest=missing
        say "The digest on $name is $digest"
        [[ $digest != missing && $digest == "${first:=$digest}" ]] || failed+=" $name's digest"
    done
    [[ -z $failed ]] || die "these failed:$failed"
    say "All passed, with the same bits, on ${names[*]}"
}
