mistakes = executable('mistakes', 'kernels.c', 'mistakes.cpp', 'sampling.cpp', dependencies: support_dep)
every_app = find_program('every_app.sh')
checked_programs = test_env + {'YOKE_CHECK': '1', 'TEST_PROGRAMS': '25'}

test('mistakes', mistakes, suite: 'check', timeout: 120, env: test_env + {'TEST_DEVICES': 'cpu:2'})
test('every app', every_app, args: [yoke_program, 'cpu:2'], suite: 'check', timeout: 300,
  env: test_env)
test('random programs', property_test, args: 'random programs match a serial run', suite: 'check',
  timeout: 300, env: checked_programs + {'TEST_DEVICES': 'cpu:2', 'TEST_SEED': '3000'})

if opencl_dep.found()
  test('apps with OpenCL', every_app, args: [yoke_program, 'cpu:1,opencl:1'], suite: 'check',
    timeout: 300, env: test_env + {'TEST_APPS': 'helmholtz stream advect'})
endif

if mpi_dep.found()
  launcher = find_program('../support/mpirun.sh')
  test('mistakes on 2 ranks', launcher, args: ['2', mistakes, '~[alone]'], suite: 'check',
    timeout: 120, kwargs: alone, env: test_env + {'TEST_DEVICES': 'cpu:1'})
  test('apps on 2 ranks', every_app, args: [yoke_program, 'cpu:1', launcher.full_path(), '2'],
    suite: 'check', timeout: 300, kwargs: alone,
    env: test_env + {'TEST_APPS': 'helmholtz kmeans cholesky trisolve advect dstar pic fft'})
  test('random programs on 2 ranks', launcher,
    args: ['2', property_test, 'random programs match a serial run'], suite: 'check', timeout: 300,
    kwargs: alone, env: checked_programs + {'TEST_DEVICES': 'cpu:1', 'TEST_SEED': '5000'})
endif
