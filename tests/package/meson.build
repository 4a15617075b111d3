# A user's project, not a part of voxslab's own build. `tools/dev package` writes its wrap file.
project('app', 'c', default_options: ['buildtype=plain'])

foreach kind, static : {'shared': false, 'static': true}
  executable(
    'app-' + kind,
    'app.c',
    c_args: '-DWITH_ADDONS',
    dependencies: [
      dependency('voxslab-io', static: static),
      dependency('voxslab-job', static: static),
      dependency('voxslab-gl', static: static),
    ],
  )
endforeach
