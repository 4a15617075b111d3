installing = python_installing + {'install_dir': python_folder / 'voxslab' / 'ndimage'}

foreach name : [
  '__init__.py',
  '_arguments.py',
  '_binary.py',
  '_extremes.py',
  '_grey.py',
  '_label.py',
  '_left_out.py',
  '_ranks.py',
  '_measurements.py',
  '_regions.py',
  '_structures.py',
  '_windows.py',
]
  python_package += fs.copyfile(name, kwargs: installing)
endforeach
