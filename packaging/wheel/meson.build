# The wheel's program has the libraries within it, since pip may put scripts at any distance from
# the package.
wheel_tool = executable(
  'voxslab',
  objects: [
    voxslab_tool.extract_all_objects(recursive: false),
    tool_parts.extract_all_objects(recursive: false),
    libreference.extract_all_objects(recursive: false),
  ],
  dependencies: [static_addon_deps['job'], threads, math, dl],
  install: true,
  install_tag: 'wheel',
)
alias_target('wheel', [wheel_tool, python_package])
