internal_include = include_directories('.', '../cl')

core_sources = [embedded_cl]
subdir('support')
subdir('plan')
subdir('lang')
subdir('device')
subdir('runtime')
subdir('ops')

# A DLL takes its exports from a list. With __declspec(dllexport) its objects could not make the
# archive too, since a program that links them would export the same names.
addon_names = ['io', 'job', 'gl', 'mpi']
core_headers = ['voxslab', 'chain', 'external', 'geometry', 'measure', 'opencl', 'ops', 'points', 'ranks']
exports = {}
foreach name : is_windows ? ['core'] + addon_names : []
  headers = []
  foreach header : name == 'core' ? core_headers : [name]
    headers += files('../include/voxslab' / header + '.h')
  endforeach
  command = [find_program('../packaging/list_exports.py'), '@OUTPUT@', '@INPUT@']
  list = custom_target(input: headers, output: name + '.def', command: command)
  exports += {name: {'vs_module_defs': list}}
endforeach

libvoxslab = both_libraries(
  'voxslab',
  core_sources,
  c_args: [iso_c, '-DVXS_VERSION="@0@"'.format(meson.project_version())],
  include_directories: [public_include, internal_include],
  link_whole: libsupport,
  dependencies: [opencl_headers, threads, math],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
  kwargs: exports.get('core', {}),
)
voxslab_dep = declare_dependency(link_with: libvoxslab, include_directories: public_include)

# For tests of the layers below the public API.
voxslab_internal_dep = declare_dependency(
  link_with: libvoxslab.get_static_lib(),
  include_directories: [public_include, internal_include],
  dependencies: [opencl_headers, threads, math, dl],
)

pkgconfig = import('pkgconfig')
pkgconfig.generate(libvoxslab, description: 'Runs OpenCL kernels over 3D volumes')
voxslab_static_dep = declare_dependency(
  link_with: libvoxslab.get_static_lib(),
  include_directories: public_include,
)
meson.override_dependency('voxslab', voxslab_dep, static: false)
meson.override_dependency('voxslab', voxslab_static_dep, static: true)

# An add-on NAME is lib/NAME and voxslab/NAME.h. If it can be built, its folder sets `addon`:
#   description, sources
#   private: the dependencies that it links
#   public:  those that its header needs too, if any
#   addons:  the earlier add-ons that it calls, if any
# It becomes the library voxslab-NAME, and voxslab_NAME_dep for the rest of this build.
built_addons = []
absent_headers = []
static_addon_deps = {}
addon_objects = {}
addon_private = {}
foreach name : addon_names
  addon = {}
  subdir(name)
  shared_dep = dependency('', required: false)
  if addon == {}
    absent_headers += name + '.h'
  else
    built_addons += name
    library_name = 'voxslab-' + name
    private = addon.get('private', [])
    public = addon.get('public', [])
    shared_below = [voxslab_dep]
    static_below = [voxslab_static_dep]
    requires = ['voxslab = ' + meson.project_version()]
    foreach other : addon.get('addons', [])
      shared_below += get_variable('voxslab_@0@_dep'.format(other))
      static_below += static_addon_deps[other]
      requires += 'voxslab-@0@ = @1@'.format(other, meson.project_version())
    endforeach
    shared = shared_library(
      library_name,
      addon['sources'],
      c_args: iso_c,
      dependencies: [shared_below, support_dep, private, public],
      gnu_symbol_visibility: 'hidden',
      version: meson.project_version(),
      install: true,
      install_rpath: rpath_origin,
      kwargs: exports.get(name, {}),
    )
    addon_objects += {name: shared.extract_all_objects(recursive: false)}
    addon_private += {name: private}
    # Not both_libraries(), whose archive would bring the shared core with it.
    static = static_library(
      library_name,
      objects: addon_objects[name],
      dependencies: [static_below, private, public],
      install: true,
    )
    pkgconfig.generate(
      shared,
      description: addon['description'],
      requires: requires,
      libraries: public,
      libraries_private: private,
    )
    shared_dep = declare_dependency(link_with: shared, dependencies: [shared_below, public])
    static_dep = declare_dependency(link_with: static, dependencies: [static_below, public])
    static_addon_deps += {name: static_dep}
    meson.override_dependency(library_name, shared_dep, static: false)
    meson.override_dependency(library_name, static_dep, static: true)
  endif
  set_variable('voxslab_@0@_dep'.format(name), shared_dep)
endforeach
