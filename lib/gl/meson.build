epoxy = dependency('epoxy', required: get_option('gl'))
if epoxy.found()
  addon = {
    'description': 'Volumes as OpenGL render targets',
    'sources': files('copy.c', 'state.c', 'target.c'),
    'private': [epoxy],
  }
endif
