yoke_program = executable('yoke',
  'compare.c', 'devices.c', 'help.c', 'main.c', 'measure.c', 'output.c', 'request.c', 'run.c',
  'schedulers.c', 'table.c',
  dependencies: apps_dep,
  install: true,
)
