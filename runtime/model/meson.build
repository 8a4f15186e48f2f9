planner_sources += files('access.c', 'distribution.c', 'doubles.c', 'grid.c', 'kernel.c',
  'literal.c', 'math_functions.c',
  'machine.c', 'range.c', 'store.c', 'times.c', 'token.c', 'type.c')
planner_sources += files('callbacks.c', 'running_policy.c')
