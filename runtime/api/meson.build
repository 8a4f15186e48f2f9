planner_sources += files('args.c')
sources += files('discard.c', 'acquire.c', 'array_lifetime.c', 'dangling.c', 'declared_cost.c', 'distribute.c',
  'distributed_access.c', 'distributed_log.c', 'distributed_submit.c', 'exit.c', 'host_tasks.c',
  'runtime.c', 'safeguards.c', 'sequences.c', 'start.c', 'submit.c', 'tracing.c')
sources += files('distributed_changes.c', 'distributed_inspect.c', 'distributed_negotiation.c')
sources += files('array_memory.c', 'bindings.c', 'inspect.c', 'node_gpus.c', 'text_kernels.c')
