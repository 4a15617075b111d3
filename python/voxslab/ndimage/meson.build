installing = python_installing + {'install_dir': python_folder / 'voxslab' / 'ndimage'}

foreach name : [
  '__init__.py',
  '_arguments.py',
  '_binary.py',
  '_distances.py',
  '_doubles.py',
  '_extremes.py',
  '_grey.py',
  '_interpolation.py',
  '_filters.py',
  '_label.py',
  '_left_out.py',
  '_measurements.py',
  '_ranks.py',
  '_regions.py',
  '_splines.py',
  '_structures.py',
  '_windows.py',
  '_weights.py',
]
  python_package += fs.copyfile(name, kwargs: installing)
endforeach
