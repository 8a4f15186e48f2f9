sources += files('builds.c', 'executor.c', 'queues/caller.c', 'queues/commands.c', 'queues/device.c',
  'queues/children.c', 'queues/device_thread.c',
  'queues/placement.c', 'queues/submit.c', 'queues/workers.c',
  'starpu/calibration.c', 'starpu/policy.c', 'starpu/settings.c', 'starpu/startup.c',
  'starpu/tasks.c', 'starpu/threads.c')

if mpi_dep.found()
  sources += files('mpi/communicator.c', 'mpi/control.c', 'mpi/request.c', 'mpi/side_channel.c',
    'mpi/world.c')
elif simulated
  sources += files('simulated/hooks.c', 'simulated/locks.c', 'simulated/simulated_communicator.c',
    'simulated/simulated_side_channel.c')
else
  sources += files('mpi/absent.c')
endif
