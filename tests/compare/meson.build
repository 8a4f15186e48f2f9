faulty_schedulers = shared_module('faulty_schedulers', 'faulty_schedulers.c',
  name_prefix: '', dependencies: yoke_dep)

compare_tests = executable('compare_tests', 'bound.cpp', 'driver.cpp', 'simulated.cpp', 'statistics.cpp',
  objects: app_tests.extract_objects('program.cpp'),
  dependencies: [support_dep, compare_dep],
)
compare_env = program_env + {
  'TEST_FOLDER': meson.current_source_dir(),
  'TEST_MPIRUN': meson.current_source_dir() / '..' / 'support' / 'mpirun.sh',
  'TEST_SCHEDULERS': faulty_schedulers.full_path(),
}

test('medians, ties and bounds', compare_tests, args: '[unit]', suite: 'unit', timeout: 60)
test('compare', compare_tests, args: '[driver]', suite: 'cpu', env: compare_env,
  depends: [yoke_program, faulty_schedulers], timeout: 180)
test('compare on simulated machines', compare_tests, args: '[simulated]', suite: 'cpu',
  env: compare_env, depends: yoke_program, timeout: 180)
if mpi_dep.found()
  test('compare on ranks', compare_tests, args: '[ranks]', suite: 'mpi', env: compare_env,
    depends: yoke_program, kwargs: alone, timeout: 180)
endif
