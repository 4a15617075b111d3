# shellcheck shell=bash
# The build for Windows, and its tests under Wine. See docs/windows.md.

describe 'windows [--quick]' 'build for Windows with MinGW'

windows_needs=(gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev dpkg-dev:dpkg-source xz-utils:xz
    wine wine64)

command_windows() {
    local libraries=(OpenCL cmocka libpng) options=(--buildtype=plain -Dtiff=disabled)
    set_up "${windows_needs[@]}"
    if [[ ${1-} != --quick ]]; then
        require cmake:cmake bzip2:bzip2
        libraries+=(expat libtiff-4)
        options=(--buildtype=release -Dtiff=enabled)
    fi
    windows_libraries "${libraries[@]}"
    configure build-windows --cross-file tools/cross/windows.ini "${options[@]}" -Dwerror=true \
        -D{isal,gl,mpi,tests}=disabled -Dpkg_config_path="$windows_prefix/lib/pkgconfig"
    ninja -C build-windows
}
