property_lib = static_library('property', 'generator.cpp', 'kernels.c', 'schedulers.cpp', 'serial.cpp',
  include_directories: support_include, dependencies: yoke_dep)
property_dep = declare_dependency(link_with: property_lib, dependencies: support_dep)

property_test = executable('property', 'programs.cpp', dependencies: property_dep)
executable('soak', 'soak.cpp', build_by_default: false, dependencies: property_dep)

foreach suite, devices : device_suites
  test('random programs', property_test, suite: suite, timeout: 600,
    env: test_env + {'TEST_DEVICES': devices})
endforeach

sweeps_test = executable('sweeps', 'sweeps.cpp', dependencies: property_dep)
foreach suite, devices : device_suites
  test('random sweeps', sweeps_test, args: '[repeats]', suite: suite, timeout: 300,
    env: test_env + {'TEST_DEVICES': devices, 'TEST_PROGRAMS': suite == 'cpu' ? '100' : '24'})
endforeach

chains_test = executable('chains', 'chains.cpp', 'chain_kernels.c', dependencies: support_dep)
test('random chains on many cores', chains_test, args: '[cores]', suite: 'cpu', timeout: 300,
  env: test_env, kwargs: alone)
test('random chains', chains_test, args: '[suite]', suite: 'cpu', timeout: 300, env: test_env)
test('random chains in compiled variants', chains_test, args: '[suite]', suite: 'cpu', timeout: 300,
  env: kernel_cache_env + {'YOKE_COMPILE': 'always', 'TEST_SEED': '100', 'TEST_PROGRAMS': '9'})
test('random programs in compiled variants', property_test, args: '~[starpu]', suite: 'cpu', timeout: 300,
  priority: 1, env: kernel_cache_env + {'YOKE_COMPILE': 'always', 'TEST_SEED': '5000', 'TEST_PROGRAMS': '12'})
if opencl_dep.found()
  test('random chains beside a device', chains_test, args: '[suite]', suite: 'mixed', timeout: 300,
    kwargs: alone,
    env: test_env + {'TEST_DEVICES': 'cpu:1,opencl:2', 'TEST_SCALE': '20', 'TEST_PROGRAMS': '6',
                     'TEST_CACHE_BYTES': '100000'})
endif

traced_suite = opencl_dep.found() ? 'mixed' : 'cpu'
foreach name, run : {'programs': [property_test, '~[starpu]'], 'sweeps': [sweeps_test, '[repeats]']}
  test('random @0@ with a trace'.format(name), run[0], args: run[1], suite: traced_suite, timeout: 300,
    env: test_env + {'TEST_DEVICES': device_suites[traced_suite], 'TEST_SEED': '4000',
                     'TEST_PROGRAMS': '12', 'TEST_TRACE': meson.current_build_dir() / name + '.json'})
endforeach

flat_test = executable('flat', 'flat.cpp', dependencies: support_dep)
foreach suite, devices : device_suites
  test('flat memory', flat_test, args: suite == 'cpu' ? [] : '[cuts]', suite: suite, timeout: 300,
    env: test_env + {'TEST_DEVICES': devices})
endforeach

if mpi_dep.found()
  test('random sweeps on 2 ranks', find_program('../support/mpirun.sh'),
    args: ['2', sweeps_test, '[repeats]'], suite: 'mpi', timeout: 300, kwargs: alone,
    env: test_env + {'TEST_DEVICES': 'cpu:1', 'TEST_PROGRAMS': '6'})
  foreach run : [[2, 'cpu:2', 'slab', 12], [4, 'cpu:1', 'pencil', 6]]
    test('random chains on @0@ ranks'.format(run[0]), find_program('../support/mpirun.sh'),
      args: [run[0].to_string(), chains_test, '[suite]'], suite: 'mpi', timeout: 300, kwargs: alone,
      env: test_env + {'TEST_DEVICES': run[1], 'YOKE_GRID': run[2], 'TEST_PROGRAMS': run[3].to_string(),
                       'TEST_TRACE': meson.current_build_dir() / 'chains.json'})
  endforeach
  # Each array has a distribution of its own, and more ranks than rows is common.
  rank_runs = [[2, 'cpu:1', 'on', 40], [3, 'cpu:2', 'off', 25], [8, 'cpu:1', 'on', 8]]
  if opencl_dep.found()
    rank_runs += [[4, 'cpu:1,opencl:1', 'on', 8]]
  endif
  foreach run : rank_runs
    test('random programs on @0@ ranks'.format(run[0]), find_program('../support/mpirun.sh'),
      args: [run[0].to_string(), property_test, '~[starpu]'], suite: 'mpi', timeout: 600,
      kwargs: alone,
      env: test_env + {'TEST_DEVICES': run[1], 'YOKE_OVERLAP': run[2],
                       'TEST_SEED': (run[0] * 1000).to_string(), 'TEST_PROGRAMS': run[3].to_string()})
  endforeach
endif

if opencl_dep.found()
  test('random programs, launched as on a GPU', property_test, args: '~[starpu]',
    suite: 'mixed', timeout: 600,
    env: test_env + {'TEST_DEVICES': 'cpu:1,opencl:2', 'YOKE_OPENCL_GROUP': '8', 'TEST_SEED': '1000',
                     'TEST_PROGRAMS': '35'})

  foreach suite, reproducible : {'opencl': '0', 'mixed': '1'}
    test('random programs in little memory', property_test, args: '~[starpu]',
      suite: suite, timeout: 600,
      env: test_env + {'TEST_DEVICES': device_suites[suite], 'TEST_DEVICE_BYTES': '2000',
                       'YOKE_REPRODUCIBLE': reproducible, 'TEST_SEED': '2000', 'TEST_PROGRAMS': '45'})
  endforeach

  # In one of these programs, a run finds room for slack only until it has taken that room.
  test('random programs that fill a device to the brim', property_test, args: '~[starpu]',
    suite: 'mixed', timeout: 600,
    env: test_env + {'TEST_DEVICES': device_suites['mixed'], 'TEST_DEVICE_BYTES': '2500',
                     'TEST_SEED': '60047', 'TEST_PROGRAMS': '14'})

  foreach group : ['1', '64']
    test('random programs in groups of ' + group, find_program('oclgrind.sh'),
      args: [property_test, '~[starpu]'],
      suite: 'oclgrind', timeout: 600,
      env: {'XDG_CACHE_HOME': meson.project_build_root() / 'cache' / 'oclgrind',
            'TEST_DEVICES': 'cpu:1,opencl:1', 'YOKE_OPENCL_GROUP': group, 'TEST_PROGRAMS': '5'})
  endforeach
endif

meshes_test = executable('meshes', 'meshes.cpp', 'mesh_kernels.c', dependencies: property_dep)
foreach suite, devices : device_suites
  test('random programs on meshes', meshes_test, suite: suite, timeout: 300,
    env: test_env + {'TEST_DEVICES': devices, 'TEST_PROGRAMS': suite == 'cpu' ? '60' : '20'})
endforeach
test('random programs on meshes', meshes_test, suite: 'check', timeout: 300,
  env: test_env + {'YOKE_CHECK': '1', 'TEST_SEED': '100', 'TEST_PROGRAMS': '10'})
test('random programs on meshes, with a trace and little memory', meshes_test, suite: traced_suite,
  timeout: 300,
  env: test_env + {'TEST_DEVICES': device_suites[traced_suite], 'TEST_SEED': '200', 'TEST_PROGRAMS': '10',
                   'TEST_DEVICE_BYTES': '40000', 'TEST_TRACE': meson.current_build_dir() / 'meshes.json'})
if mpi_dep.found()
  foreach run : [[3, 'cpu:1', 12], [2, opencl_dep.found() ? 'cpu:1,opencl:1' : 'cpu:2', 6]]
    test('random programs on meshes on @0@ ranks'.format(run[0]), find_program('../support/mpirun.sh'),
      args: [run[0].to_string(), meshes_test], suite: 'mpi', timeout: 300, kwargs: alone,
      env: test_env + {'TEST_DEVICES': run[1], 'TEST_SEED': (run[0] * 1000).to_string(),
                       'TEST_PROGRAMS': run[2].to_string()})
  endforeach
endif
