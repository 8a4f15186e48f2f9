# The references must round as kernels do, so they may not fuse a multiply with an add.
codelet_tests = executable('codelet_tests', 'cluster.cpp', 'gemm.cpp', 'kmeans.cpp',
  'stencils.cpp', 'tasks.cpp',
  cpp_args: '-ffp-contract=off',
  dependencies: [support_dep, codelets_dep],
)

foreach suite, devices : device_suites
  test('codelets', codelet_tests, suite: suite, env: test_env + {'TEST_DEVICES': devices},
    timeout: 180)
endforeach
