planner_sources += files('array.c', 'command.c', 'dependencies/order.c', 'dependencies/schedule.c',
  'dependencies/uses.c', 'estimate.c', 'index/distinct_rows.c', 'index/index_reader.c',
  'index/inspection.c', 'index/row_set.c', 'loop.c', 'partition/assign.c',
  'partition/flatten.c', 'partition/history.c', 'partition/observe.c', 'partition/one_memory.c',
  'partition/parts.c', 'partition/pass.c', 'partition/reduction_blocks.c', 'partition/registry.c',
  'partition/stored_history.c', 'partition/traffic.c', 'plan.c', 'reduce.c', 'round.c',
  'tiling/chain.c', 'tiling/find_chain.c', 'tiling/fusion.c', 'tiling/skew.c',
  'tiling/tile_shape.c', 'tiling/tile_tuner.c', 'tiling/trapezoids.c',
  'validate/csr.c', 'validate/indexed.c', 'validate/options.c', 'validate/validate.c')
subdir('distributed')
subdir('memory')
