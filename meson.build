project(
  'voxslab',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
is_windows = host_machine.system() == 'windows'
system_arguments = ['-D_XOPEN_SOURCE=700', '-D_FILE_OFFSET_BITS=64']
if is_windows and cc.get_argument_syntax() == 'msvc'
  system_arguments = ['-D_CRT_SECURE_NO_WARNINGS', '/utf-8']
  system_arguments += cc.get_supported_arguments('/Zc:preprocessor', '/experimental:c11atomics')
  add_project_link_arguments('/STACK:8388608', language: 'c')
elif is_windows
  # msvcrt.dll's printf() and strtod() are older than C99. Programs get the stack that Linux gives.
  system_arguments = ['-D__USE_MINGW_ANSI_STDIO=1']
  add_project_link_arguments('-static-libgcc', '-Wl,--stack,8388608', language: 'c')
endif
add_project_arguments(
  system_arguments,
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

# MSVC has none of GNU's extensions, so the build with MinGW refuses them outside the tests. The
# second flag lets a pointer to an array gain const.
iso_c = []
if is_windows and cc.get_id() == 'gcc'
  iso_c = ['-Wpedantic', '-Wno-c11-c2x-compat']
endif

public_include = include_directories('include')
math = cc.find_library('m', required: false)
threads = is_windows ? declare_dependency() : dependency('threads') # That would be winpthreads.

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
