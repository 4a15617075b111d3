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
