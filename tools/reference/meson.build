# The plain C reference, for the self-test and the test suite.
libreference = static_library(
  'reference',
  'cases.c',
  'cases_fields.c',
  'cases_fused.c',
  'cases_gather.c',
  'cases_shapes.c',
  'config.c',
  'digest.c',
  'fused.c',
  'model.c',
  'ops_model.c',
  'ops_runner.c',
  'reference.c',
  'runner.c',
  'slabs.c',
  c_args: iso_c,
  include_directories: public_include,
)
reference_dep = declare_dependency(
  link_with: libreference,
  include_directories: '.',
  dependencies: [voxslab_dep, math],
)
tool_deps += reference_dep
