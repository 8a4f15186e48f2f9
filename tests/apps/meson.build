reader_tests = executable('reader_tests', 'readers.cpp', 'saved_forms.cpp',
  dependencies: [support_dep, apps_dep])
test('readers', reader_tests, suite: 'unit', timeout: 60)

app_tests = executable('app_tests', 'apps.cpp', 'command_line.cpp', 'irregular.cpp', 'particles.cpp', 'program.cpp',
  'science.cpp',
  dependencies: [support_dep, apps_dep],
)

program_env = test_env + {
  'TEST_PROGRAM': yoke_program.full_path(),
  'TEST_DATA': meson.project_source_root() / '..' / 'shared' / 'data',
}

test('command line', app_tests, args: '[command-line]', suite: 'cpu', env: program_env,
  depends: yoke_program, timeout: 180)

foreach suite, devices : device_suites
  suite_env = program_env + {'TEST_DEVICES': devices}
  test('apps', app_tests, args: '[apps]', suite: suite, env: suite_env, depends: yoke_program,
    timeout: 240)
  test('apps on real data', app_tests, args: '[data]', suite: suite, env: suite_env,
    depends: yoke_program, timeout: 120)
  if suite != 'cpu'
    test('apps in little memory', app_tests, args: '[memory]', suite: suite, env: suite_env,
      depends: yoke_program, timeout: 120)
  endif
endforeach
