# The package is assembled in the build folder, so PYTHONPATH=build/python imports it.
if 'io' not in built_addons or is_windows
  subdir_done()
endif

fs = import('fs')
declare = find_program('declare.py')
python_package = []

# As data, so that the wheel's tag names no version of Python.
python_folder = get_option('wheel') ? import('python').find_installation().get_install_dir() : ''
python_installing = {'install': get_option('wheel'), 'install_tag': 'wheel'}

subdir('voxslab')
