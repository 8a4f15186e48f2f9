# Atomics, and elements that are structs, complex numbers or bool.
elements_test = executable('elements', 'atomics.cpp', 'kernels.c', 'types.cpp',
  dependencies: support_dep)

foreach suite, devices : device_suites
  test('elements on ' + devices, elements_test, suite: suite, timeout: 120,
    env: test_env + {'TEST_DEVICES': devices})
endforeach
