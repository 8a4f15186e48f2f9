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
