foreach topic : [
  'reference',
  'digest',
  'stencils',
  'fused',
  'compounds',
  'tuning',
  'formats',
  'kernel_types',
  'volumes',
  'host_copy',
  'memory',
  'profile',
  'kernels',
  'plain',
  'tables',
  'sources',
  'reload',
  'interop',
  'long_runs',
  'kept_plan',
  'contexts',
]
  test_programs += [
    [
      topic,
      executable(
        'test_' + topic,
        'test_' + topic + '.c',
        link_with: device_helpers,
        include_directories: internal_include,
        dependencies: [cmocka, reference_dep, opencl, threads],
      ),
    ],
  ]
endforeach

# These reach into the library. Half an archive beside the shared library would make two of each
# static variable.
foreach topic : ['transfers', 'arrays', 'cache']
  test_programs += [
    [
      topic,
      executable(
        'test_' + topic,
        'test_' + topic + '.c',
        link_whole: libvoxslab.get_static_lib(),
        link_with: device_helpers,
        dependencies: [cmocka, voxslab_internal_dep, reference_dep, opencl],
      ),
    ],
  ]
endforeach
