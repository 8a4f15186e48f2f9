planner_sources += files('allreduce.c', 'block.c', 'broadcast.c', 'call_log.c', 'digest.c',
  'distributed_array.c', 'division.c', 'exchange.c', 'ghosts.c', 'host_access.c', 'interior.c',
  'irregular.c', 'ranks.c', 'row_lists.c', 'selection.c', 'share.c')
