# Each folder adds its part of the one program, which the last folder links.
tool_sources = []
tool_deps = []
subdir('reference')
subdir('bench')
subdir('voxslab')
subdir('vendors')
