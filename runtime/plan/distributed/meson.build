planner_sources += files('allreduce.c', 'block.c', 'call_log.c', 'digest.c', 'distributed_array.c',
  'division.c', 'exchange.c', 'ghosts.c', 'host_access.c', 'interior.c', 'ranks.c', 'share.c')
