planner_sources += files('allocation.c', 'coherence.c', 'copies.c', 'footprint.c')
