sources += files('addresses.c', 'discovery.c', 'driver_threads.c', 'gpu_sharing.c', 'launcher.c',
  'matching.c', 'numa.c', 'opening.c', 'page_layout.c', 'pages.c', 'process_state.c', 'quota.c',
  'selection.c', 'spelling.c', 'stacks.c', 'worker_cores.c')
if not simulated
  sources += files('binding.c', 'linkage.c', 'topology.c')
endif
