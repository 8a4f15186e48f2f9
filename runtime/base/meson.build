planner_sources += files('device_list.c', 'folder.c', 'status.c', 'vector.c')
