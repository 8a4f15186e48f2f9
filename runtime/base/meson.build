planner_sources += files('address_ranges.c', 'device_list.c', 'folder.c', 'status.c', 'vector.c')
planner_sources += files('exceptions.c')
sources += files('subprocess.c', 'whole_file.c')
