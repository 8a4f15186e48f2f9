planner_sources += files('args.c')
sources += files('acquire.c', 'array_lifetime.c', 'array_memory.c', 'bindings.c', 'dangling.c',
  'declared_cost.c', 'discard.c', 'distribute.c', 'distributed_access.c', 'distributed_changes.c',
  'distributed_inspect.c', 'distributed_log.c', 'distributed_negotiation.c', 'distributed_submit.c',
  'exit.c', 'host_tasks.c', 'inspect.c', 'node_gpus.c', 'runtime.c', 'safeguards.c', 'sequences.c',
  'start.c', 'submit.c', 'text_kernels.c', 'tracing.c')
