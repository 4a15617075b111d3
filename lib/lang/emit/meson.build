core_sources += files(
  'build_log.c',
  'emit.c',
  'scalars.c',
  'template.c',
  'token_writer.c',
  'variant.c',
  'variant_facts.c',
  'variant_levels.c',
  'variant_lists.c',
  'variant_rows.c',
  'variant_write.c',
)
