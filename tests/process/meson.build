exception_tests = executable('exceptions', 'exceptions.cpp', dependencies: support_dep)
test('exceptions', exception_tests, suite: 'faults', env: test_env, timeout: 120)

guest = executable('guest', 'guest.c', c_args: mpi_dep.found() ? ['-DTEST_MPI'] : [],
  dependencies: [yoke_dep, mpi_dep, dependency('threads')])
loader = executable('loader', 'loader.c', dependencies: dependency('dl'))
plug_in = shared_module('plug_in', 'plug_in.cpp', dependencies: yoke_dep)

# Group, devices and suite.
process_groups = [['launchers', 'cpu:1', 'faults'], ['binding', 'cpu:1', 'faults'],
  ['failures', 'cpu:2', 'faults']]
foreach devices : opencl_dep.found() ? ['cpu:2', 'opencl:1'] : ['cpu:2']
  foreach group : ['endings', 'memory', 'plug-ins', 'stacks']
    process_groups += [[group, devices, 'faults']]
  endforeach
endforeach
if mpi_dep.found()
  process_groups += [['ranks', 'cpu:1', 'mpi']]
endif

foreach group : process_groups
  test('the process: @0@ on @1@'.format(group[0], group[1]), find_program('process.sh'),
    args: [group[0], guest, loader, plug_in], env: test_env + {'YOKE_DEVICES': group[1]},
    suite: group[2], timeout: 180)
endforeach
