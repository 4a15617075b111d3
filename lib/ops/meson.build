core_sources += files(
  operation_sources,
  'apply.c',
  'filters/window.c',
  'operation.c',
  'parser.c',
  'pass.c',
  'reductions/scan.c',
  'short_forms.c',
)
