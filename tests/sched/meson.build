example_scheduler = shared_module('central', '../../docs/examples/central.c',
  name_prefix: '', dependencies: yoke_dep)

scheduler_option_tests = executable('scheduler_option_tests',
  'command_line.cpp', '../apps/program.cpp',
  dependencies: [support_dep, apps_dep],
)
test('schedulers on the command line', scheduler_option_tests, suite: 'cpu',
  env: program_env + {'TEST_SCHEDULER': example_scheduler.full_path()},
  depends: [yoke_program, example_scheduler], timeout: 180)
