property_test = executable('property', 'generator.cpp', 'kernels.c', 'programs.cpp', 'serial.cpp',
  dependencies: support_dep)

foreach suite, devices : device_suites
  test('random programs', property_test, suite: suite, timeout: 600,
    env: test_env + {'TEST_DEVICES': devices})
endforeach

if opencl_dep.found()
  test('random programs, launched as on a GPU', property_test, args: '~[starpu]',
    suite: 'mixed', timeout: 600,
    env: test_env + {'TEST_DEVICES': 'cpu:1,opencl:2', 'YOKE_OPENCL_GROUP': '8', 'TEST_SEED': '1000',
                     'TEST_PROGRAMS': '50'})

  foreach group : ['1', '64']
    test('random programs in groups of ' + group, find_program('oclgrind.sh'),
      args: [property_test, '~[starpu]'],
      suite: 'oclgrind', timeout: 600,
      env: {'XDG_CACHE_HOME': meson.project_build_root() / 'cache' / 'oclgrind',
            'TEST_DEVICES': 'cpu:1,opencl:1', 'YOKE_OPENCL_GROUP': group, 'TEST_PROGRAMS': '5'})
  endforeach
endif
