# shellcheck shell=bash
# The build for macOS, which can be compiled and linked here but not run. See docs/how-it-works/drivers.md.

describe macos 'compile and link for macOS on Apple silicon'

# Zig, and a Meson that knows its linker. The other builds keep the system's Meson.
macos_tools() {
    local venv=$1
    PATH=$venv/bin:$PATH
    [[ ! -x $venv/bin/zig ]] || return 0
    install_from_pypi 'ziglang~=0.17.1' 'meson>=1.8'
    ln -s "$venv"/lib/python*/site-packages/ziglang/zig "$venv/bin/"
}

command_macos() {
    local home=$PWD/build/macos files=enabled
    set_up
    macos_tools "$home/venv"
    if ! have micromamba; then
        say "The file library is left out: its libraries for macOS are installed with micromamba"
        files=disabled
    elif [[ ! -d $home/prefix/lib/pkgconfig ]]; then
        CONDA_OVERRIDE_OSX=11.0 conda_install "$home/prefix" --platform osx-arm64 \
            zlib libpng libtiff expat
    fi
    mkdir -p "$home/prefix/include"
    cp -rp /usr/include/CL "$home/prefix/include/" # Khronos's headers suit every system.
    export ZIG_GLOBAL_CACHE_DIR=$home/cache PKG_CONFIG_LIBDIR=$home/prefix/lib/pkgconfig
    configure build-macos --cross-file tools/cross/macos.ini --buildtype=plain -Dwerror=true \
        -D{io,tiff}=$files -D{isal,gl,mpi,tests}=disabled \
        -Dc_args="['-O0', '-g0', '-isystem$home/prefix/include']"
    rm -f a.o # Zig leaves this when Meson asks for its version.
    ninja -C build-macos
}
