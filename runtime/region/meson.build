planner_sources += files('box.c', 'map.c', 'periodic.c', 'set.c')
