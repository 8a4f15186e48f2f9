indexed_test = executable('indexed', 'kernels.c', 'merging.cpp', 'mistakes.cpp', dependencies: support_dep)
foreach suite, devices : device_suites
  test('indices', indexed_test, suite: suite, timeout: 120,
    env: test_env + {'TEST_DEVICES': devices})
endforeach
if mpi_dep.found()
  test('indices on 3 ranks', find_program('../support/mpirun.sh'),
    args: ['3', indexed_test], suite: 'mpi', timeout: 120, kwargs: alone,
    env: test_env + {'TEST_DEVICES': 'cpu:1'})
endif
