installing = python_installing + {'install_dir': python_folder / 'voxslab'}

# One file, since a wheel cannot hold the links that sonames need.
python_package += shared_library(
  'voxslab-python',
  name_suffix: 'so', # On macOS too, as Python's own modules have it.
  objects: [
    libvoxslab.get_static_lib().extract_all_objects(recursive: true),
    addon_objects['io'],
    addon_objects['job'],
  ],
  dependencies: [threads, math, dl, addon_private['io']],
  kwargs: installing,
)

headers = []
foreach name : ['voxslab', 'geometry', 'ops', 'chain', 'measure', 'io', 'job']
  headers += files('../../include/voxslab' / name + '.h')
endforeach
python_package += custom_target(
  input: headers,
  output: 'declarations.json',
  command: [declare, '@OUTPUT@', meson.project_version(), '@INPUT@'],
  build_by_default: true,
  kwargs: installing,
)

foreach name : [
  '__init__.py',
  '_arithmetic.py',
  '_arrays.py',
  '_call.py',
  '_context.py',
  '_display.py',
  '_errors.py',
  '_fields.py',
  '_files.py',
  '_filter.py',
  '_geometry.py',
  '_indexing.py',
  '_library.py',
  '_measure.py',
  '_operations.py',
  '_program.py',
  '_program_arguments.py',
  '_pictures.py',
  '_progress.py',
  '_rearrange.py',
  '_reductions.py',
  '_ufuncs.py',
  '_stacks.py',
  '_volume.py',
  '_voxels.py',
  'py.typed',
]
  python_package += fs.copyfile(name, kwargs: installing)
endforeach

subdir('ndimage')
alias_target('python-package', python_package)
