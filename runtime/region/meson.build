planner_sources += files('box.c', 'box_tree.c', 'map.c', 'periodic.c', 'set.c')
