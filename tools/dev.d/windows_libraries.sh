# shellcheck shell=bash
# The libraries that Debian has no MinGW package of, built from its source packages. They are
# static, and share MinGW's C runtime with us, which matters because we pass them FILE pointers.

mingw=x86_64-w64-mingw32
windows_home=$PWD/build/windows
windows_prefix=$windows_home/prefix

# APT gets lists of its own here, so the system needs no deb-src lines and gains none.
apt_for_sources() {
    local home=$windows_home/apt
    apt-get -qq -o Dir::Etc::SourceList="$home.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$home" -o Dir::Cache="$home" -o APT::Sandbox::User="$(id -un)" "$@"
}

# The release itself. The files of its -security and -updates suites come and go.
source_lines() {
    # shellcheck disable=SC2016 # These are APT's variables.
    apt-get indextargets --format '$(ORIGIN) deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' |
        sed -nE 's/^(Debian|Ubuntu) //p' | awk '$3 !~ /-/' | sort -u
}

list_sources() {
    has_apt || die "it is built from Debian's source package, which needs APT"
    mkdir -p "$windows_home/apt/partial"
    # The system's lists say which mirrors it uses. A container may have none yet.
    [[ -n $(source_lines) ]] || as_root apt-get update -qq || true
    source_lines >"$windows_home/apt.list"
    apt_for_sources update
}

# enter_source PACKAGE: unpacks a source package, and goes into its folder.
enter_source() {
    local folder=$windows_home/sources/$1
    [[ -d $windows_home/sources ]] || list_sources
    rm -rf "$folder"
    mkdir -p "$folder"
    cd "$folder"
    apt_for_sources source --only-source "$1"
    cd ./*/
}

# declare_library NAME VERSION LINK_FLAGS: writes its file for pkg-config.
declare_library() {
    printf 'Name: %s\nDescription:\nVersion: %s\nCflags: -isystem%s\nLibs: -L%s %s\n' "$1" "$2" \
        "${windows_prefix// /\\ }/include" "${windows_prefix// /\\ }/lib" "$3" \
        >"$windows_prefix/lib/pkgconfig/$1.pc"
}

source_version() { dpkg-parsechangelog -S Version | sed 's/-.*//'; }

# archive NAME COMPILER_ARG...
archive() {
    "$mingw-gcc-win32" -c "${@:2}"
    "$mingw-ar" rcs "$windows_prefix/lib/lib$1.a" ./*.o
}

# The headers are the same for every system. Only tests need the import library.
build_OpenCL-Headers() {
    cp -r /usr/include/CL "$windows_prefix/include/"
    { echo EXPORTS && grep -Eo '^cl[A-Z]\w+' /usr/include/CL/cl.h | sort -u; } \
        >"$windows_home/OpenCL.def"
    "$mingw-dlltool" -D OpenCL.dll -d "$windows_home/OpenCL.def" -l "$windows_prefix/lib/libOpenCL.a"
    declare_library OpenCL-Headers 1.2 ''
}

build_cmocka() {
    enter_source cmocka
    archive cmocka -Iinclude -D__USE_MINGW_ANSI_STDIO -DHAVE_{MALLOC,INTTYPES,SIGNAL}_H \
        -DHAVE_GCC_THREAD_LOCAL_STORAGE src/cmocka.c
    # Built so, it takes the formats of C99, and not those of msvcrt.dll.
    sed 's/__printf__/__gnu_printf__/' include/cmocka.h >"$windows_prefix/include/cmocka.h"
    declare_library cmocka "$(source_version)" -lcmocka
}

build_libpng() {
    enter_source libpng1.6
    cp scripts/pnglibconf.h.prebuilt pnglibconf.h
    rm -f pngtest.c
    archive png png*.c
    cp png.h pngconf.h pnglibconf.h "$windows_prefix/include/"
    declare_library libpng "$(source_version)" '-lpng -lz'
}

build_expat() {
    enter_source expat
    : >expat_config.h
    archive expat -I. -DXML_{STATIC,DTD,GE,NS} -DXML_CONTEXT_BYTES=1024 -DBYTEORDER=1234 \
        expat/lib/xml{parse,role,tok}.c
    cp expat/lib/expat{,_external}.h "$windows_prefix/include/"
    declare_library expat "$(source_version)" -lexpat
}

build_libtiff-4() {
    enter_source tiff
    sed -i 's/LANGUAGES C CXX/LANGUAGES C/' CMakeLists.txt # Only the part left out needs C++.
    cmake -B out -G Ninja -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER="$mingw-gcc-win32" \
        -DCMAKE_FIND_ROOT_PATH="/usr/$mingw" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY \
        -DCMAKE_INSTALL_PREFIX="$windows_prefix" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_C_FLAGS=-Og \
        -DBUILD_SHARED_LIBS=OFF -Dtiff-{tools,tests,contrib,docs}=OFF -Dcxx=OFF
    ninja -C out install
    declare_library libtiff-4 "$(source_version)" '-ltiff -lz'
}

# windows_libraries NAME...: builds those that are missing. The names are pkg-config's.
windows_libraries() {
    local name log=$windows_home/libraries.log
    rm -rf "$windows_home/sources"
    mkdir -p "$windows_prefix"/{include,lib/pkgconfig}
    for name; do
        [[ ! -f $windows_prefix/lib/pkgconfig/$name.pc ]] || continue
        say "Building $name for Windows"
        # In the background, since `||` would make the subshell ignore `set -e`.
        ("build_$name") >"$log" 2>&1 &
        wait $! || die "$name did not build; all is in $log:"$'\n'"$(tail -n 20 "$log")"
    done
}
