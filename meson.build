project(
  'voxslab',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_XOPEN_SOURCE=700',
  '-D_FILE_OFFSET_BITS=64',
  '-DCL_TARGET_OPENCL_VERSION=120',
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wvla',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    # Host references must round as kernels do.
    '-ffp-contract=off',
  ),
  language: 'c',
)

public_include = include_directories('include')
math = cc.find_library('m', required: false)
threads = dependency('threads')
opencl = dependency('OpenCL', required: false)
if not opencl.found()
  opencl = cc.find_library('OpenCL', has_headers: 'CL/cl.h')
endif

subdir('cl')
subdir('lib')
subdir('tools')
subdir('python')
subdir('packaging')
if not get_option('tests').disable_auto_if(meson.is_subproject()).disabled()
  subdir('examples')
  subdir('tests')
endif
