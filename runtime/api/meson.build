planner_sources += files('args.c')
sources += files('acquire.c', 'array_lifetime.c', 'distribute.c', 'distributed_access.c',
  'distributed_submit.c', 'host_tasks.c', 'runtime.c', 'sequences.c', 'start.c', 'submit.c',
  'tracing.c')
sources += files('dangling.c', 'exit.c')
