nested_test = executable('nested', 'children.cpp', 'programs.cpp', 'threads.cpp', 'kernels.c',
  dependencies: [support_dep, dependency('threads')])

foreach suite, devices : device_suites
  test('nested tasks', nested_test, suite: suite, timeout: 300,
    args: suite == 'cpu' ? [] : ['~[cpu]~[threads]~[schedulers]'],
    env: test_env + {'TEST_DEVICES': devices, 'TEST_PROGRAMS': suite == 'cpu' ? '40' : '6'})
endforeach
test('nested tasks on one core', nested_test, args: '~[threads]', suite: 'cpu', timeout: 300,
  env: test_env + {'TEST_DEVICES': 'cpu:1', 'TEST_SEED': '100', 'TEST_PROGRAMS': '20'})
test('nested tasks', nested_test, args: '[ranks],[check]', suite: 'check', timeout: 300,
  env: test_env + {'YOKE_CHECK': '1', 'TEST_SEED': '200', 'TEST_PROGRAMS': '4'})
if mpi_dep.found()
  test('nested tasks on 3 ranks', find_program('../support/mpirun.sh'),
    args: ['3', nested_test, '[ranks]'], suite: 'mpi', timeout: 300, kwargs: alone,
    env: test_env + {'TEST_DEVICES': 'cpu:1', 'TEST_SEED': '300', 'TEST_PROGRAMS': '6'})
endif
