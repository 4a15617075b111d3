# The driver of a described device, which `tools/dev plan` and `tools/dev vendors` build.
if host_machine.system() == 'linux'
  described_driver = shared_module(
    'voxslab-described',
    files('driver/commands.c', 'driver/description.c', 'driver/driver.c', 'driver/programs.c'),
    dependencies: opencl_headers,
    c_args: cc.get_supported_arguments('-Wno-unused-parameter'),
    gnu_symbol_visibility: 'hidden',
    build_by_default: false,
  )
  # CUDA's loader finds a driver only through such a file.
  configure_file(
    output: 'described.icd',
    command: ['echo', described_driver.full_path()],
    capture: true,
  )
endif
