# shellcheck shell=bash
# The demonstration.

describe run 'denoise a head scan, and leave the result and pictures in out/'

command_run() {
    local tool=build/tools/voxslab/voxslab scan=/usr/share/mricron/templates/ch2.nii.gz
    set_up
    [[ -r $scan ]] || install_missing mricron-data || true
    configure build --buildtype=release -Dtests=auto
    ninja -C build "${tool#build/}"
    require_device "$tool"

    mkdir -p out
    local input=$scan
    if [[ ! -r $scan ]]; then
        input=out/phantom.nii.gz
        say "The head scan of mricron-data is not here, so a phantom stands in"
        "$tool" run examples/phantom.cl --size 181x217x181 --out u="$input" >/dev/null
    fi
    say "Running examples/diffuse.cl on $input"
    local diffuse=("$tool" run examples/diffuse.cl --in u="$input" --window '0,180')
    "${diffuse[@]}" --steps 0 --out u=out/before.png >/dev/null
    "${diffuse[@]}" --steps 10 --out u=out/diffused.nii.gz --out u=out/after.png
    say "See before.png, after.png and diffused.nii.gz in $PWD/out"
}
