sources += files('grants.c', 'host_task.c', 'scope.c', 'siblings.c', 'spawn.c', 'timing.c')
