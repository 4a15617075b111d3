core_sources += files(
  operation_sources,
  'core/apply.c',
  'core/operation.c',
  'core/parser.c',
  'core/pass.c',
  'filters/window.c',
  'reductions/scan.c',
  'short_forms.c',
  'table.c',
)
