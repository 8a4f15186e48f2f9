api_sources = files('behaviour.cpp', 'language.cpp', 'refusals.cpp', 'sequences.cpp',
  'serial_meaning.cpp', 'tasks.cpp')
if opencl_dep.found()
  api_sources += files('versions.cpp')
endif

api_test = executable('api', api_sources,
  cpp_args: opencl_args + ['-ffp-contract=off', '-DTEST_FOLDER="@0@"'.format(meson.current_source_dir())],
  dependencies: [support_dep, opencl_dep, dependency('threads')])

# A test tagged with a kind of device needs that kind.
foreach suite, devices : device_suites
  test('public calls', api_test, args: suite == 'cpu' ? '~[opencl]' : '~[cpu]',
    suite: suite, timeout: 300, env: test_env + {'TEST_DEVICES': devices})
endforeach
