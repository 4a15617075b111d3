# shellcheck shell=bash
# The build for Windows, and its tests under Wine. See docs/start/windows.md.

describe 'windows [ARG...]' 'build for Windows, and test under Wine: [--quick] [TEST...]'

windows_needs=(gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev dpkg-dev:dpkg-source xz-utils:xz
    wine wine64 python3-pytest python3-numpy)
quick_windows_tests=(support_files support_paths support_windows digest cache io_writer
    dlls drive_paths path_lists console kept_files broken_drivers)

# Wine's first program starts a server and some services, which are kept for all the tests.
start_wine() {
    export WINEPREFIX=$windows_home/wine WINEDEBUG=-all
    export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' # No .NET, browser or menus.
    export WINEPATH="$PWD/build-windows/lib;$PWD/build-windows/tests/layer;/usr/$mingw/lib"
    export LC_ALL=C.UTF-8 # How Wine reads the names of files.
    unset DISPLAY WAYLAND_DISPLAY
    say "Starting Wine in ${WINEPREFIX#"$PWD"/}"
    mkdir -p "$WINEPREFIX"
    trap 'wineserver --kill || true; wineserver --wait' EXIT
    wineserver --kill || true
    wineserver --wait
    # The services inherit these files. A pipe of ours would stay open as long as they run.
    { wineserver --persistent && wine wineboot; } </dev/null >"$windows_home/wine.log" 2>&1 ||
        die "Wine did not start:"$'\n'"$(cat "$windows_home/wine.log")"
}

command_windows() {
    local libraries=(OpenCL-Headers cmocka libpng) options=(--buildtype=plain -Dtiff=disabled)
    if [[ ${1-} == --quick ]]; then
        shift
        (($#)) || set -- "${quick_windows_tests[@]}"
        set_up "${windows_needs[@]}"
    else
        set_up "${windows_needs[@]}" "${test_needs[@]}" cmake:cmake bzip2:bzip2
        libraries+=(expat libtiff-4)
        options=(--buildtype=release -Dtiff=enabled)
    fi
    # Some tests compare the two builds.
    [[ -f build/build.ninja ]] || configure build --buildtype=release -Dtests=auto
    ninja -C build tools/voxslab/voxslab
    require_device build/tools/voxslab/voxslab

    windows_libraries "${libraries[@]}"
    configure build-windows --cross-file tools/cross/windows.ini "${options[@]}" -Dwerror=true \
        -Dtests=enabled -D{isal,gl,mpi}=disabled -Dc_link_args="['-L$windows_prefix/lib']" \
        -Dpkg_config_path="$windows_prefix/lib/pkgconfig"
    start_wine
    run_tests build-windows "$@"
}
