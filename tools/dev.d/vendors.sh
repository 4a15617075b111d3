# shellcheck shell=bash
# Planning and compiling for GPUs that are only described. See docs/how-it-works/vendors.md.

describe 'plan DEVICE COMMAND...' "dumps a command's programs for a described GPU; computes nothing"
describe 'vendors [ARG...]' 'compiles everything for AMD and Intel GPUs: [--quick] [DEVICE...]'

vendor_needs=(python3-numpy clang-15:clang-15 rocm-device-libs libigc1 libigdfcl1 libigdgmm12)

# Unpacked and not installed, since the package also registers a driver that every test would load.
find_ocloc() {
    local home=$PWD/build/vendors/intel
    ! have ocloc && has_apt || return 0
    if [[ ! -d $home/root ]]; then
        say "Unpacking Intel's compiler into build/vendors/intel"
        rm -rf "$home" && mkdir -p "$home"
        (
            cd "$home"
            apt-get download -qq intel-opencl-icd ||
                { as_root apt-get update -qq && apt-get download -qq intel-opencl-icd; }
            dpkg -x ./*.deb partial && mv partial root
        ) >&2 || die "the package intel-opencl-icd could not be unpacked"
    fi
    PATH=$PATH:$home/root/usr/bin
    LD_LIBRARY_PATH=$(dirname "$home"/root/usr/lib/*/libocloc.so)${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export LD_LIBRARY_PATH
}

# with_vendors SCRIPT ARG...
with_vendors() {
    local python=/usr/bin/python3 libraries
    set_up "${vendor_needs[@]}"
    find_ocloc
    libraries=(/usr/lib/*/amdgcn/bitcode)
    [[ ! -d ${libraries[0]} ]] || export VOXSLAB_ROCM_LIBS=${VOXSLAB_ROCM_LIBS:-${libraries[0]}}
    has_apt || python=python3 # A distribution's NumPy belongs to its own Python.
    [[ -f build/build.ninja ]] || configure build --buildtype=release
    ninja --quiet -C build tools/voxslab/voxslab tools/vendors/libvoxslab-described.so \
        python-package >&2
    # The arguments' paths are those of the folder that tools/dev was started in.
    env -C "$OLDPWD" "$python" -B "$PWD/tools/vendors/$1" "${@:2}"
}

command_plan() { with_vendors plan.py "$@"; }
command_vendors() { with_vendors check.py "$@"; }
