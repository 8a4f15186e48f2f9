algorithms_test = executable('algorithms', 'kernels.c', 'primitives.cpp', 'reshaping.cpp',
  dependencies: support_dep)

foreach suite, devices : device_suites
  test('algorithms', algorithms_test, args: suite == 'cpu' ? [] : '~[types]', suite: suite,
    timeout: 240, env: test_env + {'TEST_DEVICES': devices})
endforeach
test('algorithms under YOKE_CHECK', algorithms_test, args: '[order],[migrate]', suite: 'check',
  timeout: 120, env: test_env + {'YOKE_CHECK': '1'})

if mpi_dep.found()
  test('algorithms on 3 ranks', find_program('../support/mpirun.sh'), args: ['3', algorithms_test],
    suite: 'mpi', timeout: 240, kwargs: alone, env: test_env + {'TEST_DEVICES': 'cpu:1'})
endif
