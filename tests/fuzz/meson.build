# A target NAME is fuzz_NAME.c, its seeds and past findings in corpus/NAME/, and a line here.
fuzz_targets = {
  'cl': voxslab_internal_dep,
}

# These share fuzz_file.c, and differ in their corpus.
file_fuzzers = [
  'nifti',
  'npy',
  'nrrd',
]
if voxslab_io_dep.found() and reads_tiff
  file_fuzzers += 'tiff'
  fuzz_targets += {'tiff_names': voxslab_io_dep, 'tiff_text': voxslab_io_dep}
endif
foreach name : voxslab_io_dep.found() ? file_fuzzers : []
  fuzz_targets += {name: voxslab_io_dep}
endforeach

foreach name, library : fuzz_targets
  source = 'fuzz_@0@.c'.format(name in file_fuzzers ? 'file' : name)
  replay = executable(
    'replay_' + name,
    source,
    'replay.c',
    c_args: '-DCORPUS="@0@"'.format(meson.current_source_dir() / 'corpus' / name),
    dependencies: [library, cmocka],
  )
  test_programs += [[name, replay]]

  # As `tools/dev fuzz` configures it.
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz_' + name, source, link_args: '-fsanitize=fuzzer', dependencies: library)
  endif
endforeach
