if not mpi_dep.found()
  test('ranks', find_program('sh'), args: ['-c', 'echo "skipped: built without MPI"; exit 77'],
    suite: 'mpi')
  subdir_done()
endif

mpirun = find_program('../support/mpirun.sh')
# mpirun's own time-out comes before Meson's, because it also ends the ranks.
ranks_env = test_env + {'MPIEXEC_TIMEOUT': '120'}

# Every rank runs every test, and a test holds for any number of ranks above one.
# Open MPI's header would otherwise bring in its C++ bindings, which are a library of their own.
rank_calls = executable('rank_calls', 'halos.cpp', 'arrays.cpp', 'guest.cpp', 'failures.cpp',
  'differences.cpp', cpp_args: '-DOMPI_SKIP_MPICXX', dependencies: [support_dep, mpi_dep])

# Name, ranks, devices and tags.
launches = [
  ['calls', 2, 'cpu:1', '[halos],[arrays],[guest]'],
  ['calls', 3, 'cpu:1', '[arrays],[guest]'],
  ['calls', 4, 'cpu:1', '[halos],[arrays]'],
  ['calls', 8, 'cpu:1', '[halos]'],
  ['failures', 2, 'cpu:1', '[failures]'],
  ['failures', 3, 'cpu:1', '[failures]'],
  ['differences', 2, 'cpu:1', '[differences]'],
  ['differences', 3, 'cpu:1', '[differences]'],
  ['thread level', 2, 'cpu:1', '[thread-level]'],
]
app_tags = {'apps on ranks': '[cores]', 'every app on ranks': '[everything-cores]'}
if opencl_dep.found()
  launches += [['calls with OpenCL', 2, 'cpu:1,opencl:1', '[halos],[guest]']]
  app_tags += {'apps on ranks with OpenCL': '[opencl]',
    'every app on ranks with OpenCL': '[everything-opencl]'}
endif

foreach launch : launches
  test('@0@ on @1@ ranks'.format(launch[0], launch[1]), mpirun,
    args: [launch[1].to_string(), rank_calls, launch[3]],
    env: ranks_env + {'TEST_DEVICES': launch[2]}, suite: 'mpi', kwargs: alone, timeout: 150)
endforeach

rank_irregular = executable('rank_irregular', 'irregular.cpp', 'irregular_kernels.c',
  cpp_args: '-DOMPI_SKIP_MPICXX', dependencies: [support_dep, mpi_dep])
irregular_launches = [[3, 'cpu:1', '*'], [4, 'cpu:1', '*']]
if opencl_dep.found()
  irregular_launches += [[2, 'cpu:1,opencl:1', '~[cores]']]
  test('indices on ranks with a lone device', mpirun, args: ['2', rank_irregular, '[lone device]'],
    env: ranks_env + {'TEST_DEVICES': 'opencl:1'}, suite: 'mpi', kwargs: alone, timeout: 150)
endif
foreach launch : irregular_launches
  test('indices and shared writes on @0@ ranks'.format(launch[0]), mpirun,
    args: [launch[0].to_string(), rank_irregular, launch[2]],
    env: ranks_env + {'TEST_DEVICES': launch[1]}, suite: 'mpi', kwargs: alone, timeout: 150)
endforeach

rank_apps = executable('rank_apps', 'apps.cpp', '../apps/program.cpp',
  dependencies: [support_dep, apps_dep])
foreach name, tag : app_tags
  test(name, rank_apps, args: tag, depends: yoke_program,
    env: ranks_env + {
      'TEST_PROGRAM': yoke_program.full_path(),
      'TEST_MPIRUN': mpirun.full_path(),
    },
    suite: 'mpi', kwargs: alone, timeout: tag.contains('everything') ? 3600 : 300)
endforeach
