voxslab_io_dep = dependency('', required: false)
