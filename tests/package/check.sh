#!/usr/bin/env bash
# Makes the release archive, installs from it, and uses voxslab in each way that docs/start/install.md
# gives. All of it happens outside the checkout.
# shellcheck source=tests/package/outside.sh
source "$(dirname "${BASH_SOURCE[0]}")/outside.sh"
prefix=$work/prefix
strict=(-Wall -Wextra -Wpedantic -Werror)
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig VOXSLAB_CACHE_DIR=$work/cache

# Afterwards only the prefix is left, so that nothing can lean on the build.
install_from_the_archive() {
    cd "$work"
    quietly meson setup dist repository -Dtests=disabled
    quietly meson dist -C dist --no-tests --formats gztar
    tar -xf dist/meson-dist/voxslab-*.tar.gz
    quietly meson setup build voxslab-*/ --buildtype=plain --prefix="$prefix" --libdir=lib \
        -Dtests=disabled -Dio=enabled -Dgl=enabled -Dmpi=enabled
    quietly meson install -C build
    rm -rf dist build voxslab-*/
    cp -r "$checkout/tests/package" app
    cd app
}

libraries_have_sonames() {
    local file name major
    major=$(pkg-config --modversion voxslab | cut -d. -f1)
    for file in "$PKG_CONFIG_PATH"/*.pc; do
        name=lib$(basename "$file" .pc)
        expect "$(readelf -d "$prefix/lib/$name.so")" "soname: [$name.so.$major]"
        [[ -f $prefix/lib/$name.a && -f $prefix/lib/$name.so.$major ]] || fail "$name is missing"
    done
}

headers_compile_alone() {
    local header package flags
    for header in "$prefix"/include/voxslab/*; do
        package=voxslab-$(basename "$header" .h)
        pkg-config --exists "$package" || package=voxslab
        # As system folders: the warnings of other people's headers are not ours.
        read -ra flags <<<"-I$prefix/include $(pkg-config --cflags "$package" |
            sed "s|-I$prefix/include||g; s/-I/-isystem/g")"
        printf '#include <voxslab/%s>\n' "${header##*/}" "${header##*/}" >alone.c
        cc -std=c99 "${strict[@]}" "${flags[@]}" -fsyntax-only alone.c
        c++ -std=c++11 "${strict[@]}" "${flags[@]}" -fsyntax-only -x c++ alone.c
    done
}

run_shared() {
    expect "$(readelf -d "$1")" '[libvoxslab.so.'
    "$1"
}

run_static() {
    [[ $(readelf -d "$1") != *'[libvoxslab'* ]] || fail "$1 needs a shared voxslab"
    "$1"
}

# shellcheck disable=SC2046 # The flags are words.
pkg_config_builds_c_and_cpp() {
    c++ -std=c++11 "${strict[@]}" app.cpp $(pkg-config --cflags --libs voxslab) -o app-shared
    LD_LIBRARY_PATH=$prefix/lib run_shared ./app-shared
    cc -std=c11 "${strict[@]}" -DWITH_ADDONS app.c -o app-static \
        $(pkg-config --static --cflags --libs voxslab-job voxslab-gl |
            sed -E 's/-l(voxslab[^ ]*)/-l:lib\1.a/g')
    run_static ./app-static
}

cmake_builds_cpp() {
    quietly env -u PKG_CONFIG_PATH cmake -S . -B cmake -G Ninja -DCMAKE_PREFIX_PATH="$prefix" \
        -DVERSION="$(pkg-config --modversion voxslab)"
    quietly cmake --build cmake
    run_shared cmake/app-shared
    run_static cmake/app-static
}

# Its input is what app.c saved.
the_program_runs_a_stencil() {
    local result
    result=$("$prefix/bin/voxslab" run spread.cl --in u=spread.npy --out u=twice.npy --json)
    expect "$result" twice.npy
    # The centre, which was 1, keeps an eighth; its right-hand neighbour gets 1/2 + 4/8.
    expect "$(tail -c $((4 * 63)) twice.npy | od -An -f -N8 | xargs)" '0.125 1'
}

# Without mpirun, each is the only rank.
mpi_programs_start() {
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self
    # shellcheck disable=SC2046 # The flags are words.
    c++ -std=c++11 ranks.cpp $(pkg-config --cflags --libs voxslab-mpi) -o ranks
    LD_LIBRARY_PATH=$prefix/lib run_shared ./ranks
    run_shared cmake/ranks
    expect "$("$prefix/bin/voxslab-mpi" run spread.cl --in u=spread.npy --json)" '"ranks"'
    [[ $(ldd "$prefix/bin/voxslab") != *libmpi* ]] || fail "voxslab needs MPI"
}

bash_offers() {
    local COMP_WORDS=(voxslab "$@") COMP_CWORD=$# COMPREPLY
    _voxslab voxslab "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
    echo "${COMPREPLY[*]}"
}

zsh_completes() {
    timeout 60 zsh -f complete.zsh "$prefix/share/zsh/site-functions" "$1"
}

manuals_have_every_command_and_option() {
    local page offers command flag
    page=$(groff -man -ww -Tascii -P-cbou -rHY=0 "$prefix/share/man/man1/voxslab.1" 2>warnings)
    [[ ! -s warnings ]] || fail "$(cat warnings)"
    # shellcheck source=/dev/null
    source "$prefix/share/bash-completion/completions/voxslab"
    for command in $("$prefix/bin/voxslab" --help | grep -oP '^  \K[a-z]+'); do
        expect "$page" "voxslab $command"
        expect "$(bash_offers '')" "$command"
        offers=" $(bash_offers "$command" --) "
        for flag in $("$prefix/bin/voxslab" "$command" --help | grep -oP '^  \K--\S+'); do
            expect "$page" "$flag"
            expect "$offers" " $flag "
        done
    done
    expect "$(bash_offers run --storage '')" 'auto image strip buffer'
    expect "$(bash_offers run --storage = s)" strip
    expect "$(zsh_completes 'voxslab inf')" 'voxslab info'
    expect "$(zsh_completes 'voxslab run --fast')" --fast-math
    expect "$(zsh_completes 'voxslab run --storage=bu')" --storage=buffer
    expect "$(zsh_completes 'voxslab run --in u=twi')" u=twice.npy
}

meson_builds_it_as_a_subproject() {
    rm -rf "$prefix"
    mkdir subprojects
    cat >subprojects/voxslab.wrap <<EOF
[wrap-git]
url = file://$work/repository
revision = HEAD

[provide]
dependency_names = voxslab, voxslab-io, voxslab-job, voxslab-gl
EOF
    quietly meson setup meson --force-fallback-for=voxslab
    quietly ninja -C meson app-shared app-static
    run_shared meson/app-shared
    run_static meson/app-static
}

for step in make_repository install_from_the_archive libraries_have_sonames headers_compile_alone \
    pkg_config_builds_c_and_cpp cmake_builds_cpp the_program_runs_a_stencil mpi_programs_start \
    manuals_have_every_command_and_option meson_builds_it_as_a_subproject; do
    "$step"
    printf 'ok: %s\n' "${step//_/ }"
done
