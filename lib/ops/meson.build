core_sources += files(
  operation_sources,
  'chain/build.c',
  'chain/divide.c',
  'chain/run.c',
  'core/apply.c',
  'core/operation.c',
  'core/parser.c',
  'core/pass.c',
  'filters/window.c',
  'reductions/scan.c',
  'short_forms.c',
  'table.c',
)
