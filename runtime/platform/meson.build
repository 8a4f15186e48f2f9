sources += files('addresses.c', 'discovery.c', 'launcher.c', 'opening.c', 'process_state.c',
  'quota.c', 'selection.c', 'spelling.c', 'stacks.c')
if not simulated
  sources += files('binding.c', 'topology.c')
endif
