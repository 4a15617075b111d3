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

is_macos = host_machine.system() == 'darwin'
if is_macos # Apple's OpenCL headers lack other vendors' extensions.
  add_project_arguments('-DVXS_KHRONOS_HEADERS', language: 'c')
endif
rpath_origin = is_macos ? '@loader_path' : '$ORIGIN'

public_include = include_directories('include')
math = cc.find_library('m', required: false)
threads = dependency('threads')

# The loader is opened at run time. Only tests and examples with OpenCL calls of their own link it.
opencl_headers = dependency('OpenCL-Headers', required: false).partial_dependency(compile_args: true)
cc.has_header('CL/cl.h', dependencies: opencl_headers, required: true)
opencl = [opencl_headers, cc.find_library('OpenCL', required: false)]

subdir('cl')
subdir('lib')
subdir('tools')
subdir('python')
subdir('packaging')
if not get_option('tests').disable_auto_if(meson.is_subproject()).disabled()
  subdir('examples')
  subdir('tests')
endif
