runtime_support = static_library(
  'runtime_support',
  'support.c',
  dependencies: [cmocka, reference_dep],
)

foreach topic : [
  'reference',
  'stencils',
  'formats',
  'volumes',
  'host_copy',
  'memory',
  'kernels',
  'plain',
  'sources',
  'reload',
]
  test_programs += [
    [
      topic,
      executable(
        'test_' + topic,
        'test_' + topic + '.c',
        link_with: runtime_support,
        dependencies: [cmocka, reference_dep, threads],
      ),
    ],
  ]
endforeach

test_programs += [
  [
    'cache',
    executable(
      'test_cache',
      'test_cache.c',
      '../../lib/base/hash.c',
      include_directories: internal_include,
      link_with: runtime_support,
      dependencies: [cmocka, reference_dep, opencl, cc.find_library('dl', required: false)],
    ),
  ],
]
