installing = python_installing + {'install_dir': python_folder / 'voxslab' / 'ndimage'}

foreach name : [
  '__init__.py',
  '_arguments.py',
  '_label.py',
  '_left_out.py',
  '_structures.py',
]
  python_package += fs.copyfile(name, kwargs: installing)
endforeach
