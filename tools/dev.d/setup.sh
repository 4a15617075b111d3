# shellcheck shell=bash
# Installs the packages that a command needs.

# Debian packages. PACKAGE:COMMAND is not needed where that command came from somewhere else.
build_needs=(gcc:cc libc6-dev meson:meson ninja-build:ninja pkg-config:pkg-config python3:python3
    ocl-icd-opencl-dev zlib1g-dev libpng-dev)
test_needs=(clinfo:clinfo libcmocka-dev libisal-dev locales python3-pytest python3-scipy
    python3-nibabel teem-apps libtiff-dev libexpat1-dev python3-tifffile libopenmpi-dev
    openmpi-bin libepoxy-dev libegl1 libegl-mesa0 libgl1 libgles2 libgl1-mesa-dri mricron-data
    libvulkan-dev mesa-vulkan-drivers python3-pil python3-skimage libglfw3-dev)
# These bring over a hundred other packages. Without them, the tests that compare with them skip.
full_test_needs=(python3-vtk9 python3-zarr python3-h5py python3-dask python3-distributed)

has_apt() { have apt-get && have dpkg-query; }

is_installed() {
    if [[ $1 == *:* ]]; then
        have "${1#*:}"
    else
        dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
    fi
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        say "There is no sudo. As root, run: $*"
        return 1
    fi
}

apt_updated=false
install_missing() {
    local need missing=()
    for need; do
        is_installed "$need" || missing+=("${need%:*}")
    done
    ((${#missing[@]})) || return 0
    if ! has_apt; then
        say "Install your system's equivalents of these Debian packages: ${missing[*]}"
        return 0 # They may be there already; if not, the step that needs one says so.
    fi
    say "Installing missing packages: ${missing[*]}"
    # One broken source fails the update, though the others may have all that we need.
    $apt_updated || as_root apt-get update -qq >&2 || true
    apt_updated=true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq -o DPkg::Lock::Timeout=600 --no-install-recommends \
        "${missing[@]}" >&2
}

require() { install_missing "$@" || die "the packages above could not be installed"; }

install_from_pypi() {
    say "Installing $* into ${venv#"$PWD"/}"
    if [[ ! -x $venv/bin/pip ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || require python3-venv
        python3 -m venv "$venv"
    fi
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
    hash -r
}

# conda_install FOLDER ARG...
conda_install() {
    have micromamba || die "micromamba is needed, to install from conda-forge: ${*:2}"
    say "Installing from conda-forge into ${1#"$PWD"/}: ${*:2}"
    local log
    rm -rf "$1" # It refuses what an attempt that failed has left.
    log=$(micromamba create -y -p "$1" --override-channels -c conda-forge "${@:2}" 2>&1) ||
        die "micromamba failed:"$'\n'"$log"
}

# Installs what every build needs, and the arguments.
set_up() {
    local driver=()
    [[ -z ${VOXSLAB_TEST_FULL-} ]] || set -- "$@" "${full_test_needs[@]}"
    if [[ -z ${OCL_ICD_VENDORS-}${OCL_ICD_FILENAMES-} ]]; then
        compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null || driver=(pocl-opencl-icd)
    fi
    require "${build_needs[@]}" ${driver[@]+"${driver[@]}"} "$@"
    # With Mesa's EGL installed, an OpenGL test that gets no context has to fail, not skip.
    if has_apt && [[ " $* " == *' libegl-mesa0 '* ]]; then
        export VOXSLAB_TEST_GL=${VOXSLAB_TEST_GL-}
    fi
    have meson || die "Meson 1.0 or later is needed"
    [[ $(meson --version) != 0.* ]] || install_from_pypi 'meson>=1.0'
}

# A driver may be installed and still have no device, which only the built tool can tell.
require_device() {
    VOXSLAB_DEVICE='' "$1" info >/dev/null 2>&1 && return
    say "No OpenCL device works. PoCL makes one of the CPU."
    require pocl-opencl-icd
    VOXSLAB_DEVICE='' "$1" info >/dev/null || die "there is no usable OpenCL device"
}
