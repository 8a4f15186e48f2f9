planner_sources += files('allreduce.c', 'block.c', 'broadcast.c', 'call_log.c', 'digest.c', 'distributed_array.c',
  'division.c', 'exchange.c', 'footprint.c', 'ghosts.c', 'host_access.c', 'interior.c',
  'irregular.c', 'ranks.c', 'row_lists.c', 'share.c')
