planner_sources += files('array.c', 'command.c', 'dependencies/order.c', 'dependencies/schedule.c',
  'dependencies/uses.c', 'distributed/allreduce.c', 'distributed/block.c',
  'distributed/distributed_array.c', 'distributed/division.c', 'distributed/exchange.c',
  'distributed/ghosts.c', 'distributed/host_access.c', 'distributed/interior.c',
  'distributed/ranks.c', 'distributed/share.c', 'estimate.c', 'loop.c', 'memory/allocation.c',
  'memory/coherence.c', 'memory/copies.c', 'memory/footprint.c', 'partition/assign.c',
  'partition/flatten.c', 'partition/history.c', 'partition/observe.c', 'partition/parts.c',
  'partition/pass.c', 'partition/reduction_blocks.c', 'partition/registry.c',
  'partition/stored_history.c', 'partition/traffic.c', 'plan.c', 'reduce.c', 'round.c',
  'validate/csr.c', 'validate/options.c', 'validate/validate.c')
planner_sources += files('distributed/call_log.c', 'distributed/digest.c')
planner_sources += files('tiling/chain.c', 'tiling/find_chain.c', 'tiling/fusion.c', 'tiling/skew.c',
  'tiling/tile_shape.c', 'tiling/tile_tuner.c', 'tiling/trapezoids.c')
