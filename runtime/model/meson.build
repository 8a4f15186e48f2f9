planner_sources += files('access.c', 'callbacks.c', 'distribution.c', 'doubles.c', 'grid.c',
  'kernel.c', 'literal.c', 'machine.c', 'math_functions.c', 'range.c', 'running_policy.c',
  'store.c', 'times.c', 'token.c', 'tokenizer.c', 'type.c')
