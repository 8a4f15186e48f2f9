example_scheduler = shared_module('central', '../../docs/examples/central.c',
  name_prefix: '', dependencies: yoke_dep)

scheduler_option_tests = executable('scheduler_option_tests',
  'command_line.cpp', '../apps/program.cpp',
  dependencies: [support_dep, apps_dep],
)
test('schedulers on the command line', scheduler_option_tests, suite: 'cpu',
  env: program_env + {'TEST_SCHEDULER': example_scheduler.full_path()},
  depends: [yoke_program, example_scheduler], timeout: 180)

flattened_test = executable('flattened', 'flattened.cpp', dependencies: support_dep)
foreach suite, devices : device_suites
  test('loops with few planes', flattened_test, args: suite == 'cpu' ? [] : '~[cpu]',
    suite: suite, timeout: 300, env: test_env + {'TEST_DEVICES': devices})
endforeach

prior_test = executable('prior', 'prior.cpp',
  include_directories: [support_include, public_include, internal_include],
  link_with: [main_lib, planner_lib],
  dependencies: [catch_dep, glpk_dep, dependency('threads'), dependency('dl')],
)
test('first passes beside GPUs', prior_test, suite: 'unit')
