# Atomics, and elements that are structs, complex numbers or bool.
elements_test = executable('elements', 'atomics.cpp', 'kernels.c', 'types.cpp',
  dependencies: support_dep)

foreach suite, devices : device_suites
  test('elements on ' + devices, elements_test, suite: suite, timeout: 120,
    env: test_env + {'TEST_DEVICES': devices})
endforeach
test('elements, checked', elements_test, suite: 'check', timeout: 120,
  env: test_env + {'YOKE_CHECK': '1'})
test('elements in variants', elements_test, suite: 'cpu', timeout: 120,
  env: test_env + {'YOKE_COMPILE': 'always'})
if opencl_dep.found()
  test('elements in a GPU\'s launch shape', elements_test, suite: 'opencl', timeout: 120,
    env: test_env + {'TEST_DEVICES': 'opencl:1', 'YOKE_OPENCL_GROUP': '8'})
endif
if mpi_dep.found()
  test('elements on 3 ranks', find_program('../support/mpirun.sh'), args: ['3', elements_test],
    suite: 'mpi', timeout: 150, env: test_env + {'TEST_DEVICES': 'cpu:1', 'MPIEXEC_TIMEOUT': '120'},
    kwargs: alone)
endif
