subdir('reference')
subdir('voxslab')
subdir('bench')
