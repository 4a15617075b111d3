core_sources += files(
  'module.c',
  'tuning_record.c',
)
