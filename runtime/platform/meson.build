sources += files('discovery.c', 'process_state.c', 'quota.c', 'selection.c', 'spelling.c',
  'opening.c')
if not simulated
  sources += files('topology.c')
endif
