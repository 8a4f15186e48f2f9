# The accelerators' back ends.
runtime_folder = meson.project_source_root() / 'runtime'

device_units = executable('device_units', 'selection.cpp', 'tuning.cpp',
  runtime_folder / 'platform' / 'selection.c', runtime_folder / 'backend' / 'tuning.c',
  include_directories: [support_include, public_include, internal_include],
  link_with: [main_lib, planner_lib],
  dependencies: catch_dep)
test('work-group tuning and device selection', device_units, suite: 'unit', timeout: 30)

device_tests = executable('device_tests', 'arguments.cpp', 'c_bodies.c', 'cuda.cpp', 'guest.cpp',
  'steady.cpp', 'tuned_launches.cpp',
  dependencies: [support_dep, codelets_dep, dependency('dl')])

if opencl_dep.found()
  test('work-group tuning', device_tests, args: '[tuned]', suite: 'opencl', timeout: 120,
    env: test_env + {'TEST_DEVICES': 'opencl:1',
                     'POCL_CACHE_DIR': test_env['XDG_CACHE_HOME'] / 'pocl' / 'kcache'})
  foreach size : ['1', '8']
    test('arguments and reductions in groups of ' + size, device_tests, args: '[arguments],[pair]',
      suite: 'opencl', timeout: 120,
      env: test_env + {'TEST_DEVICES': 'opencl:1', 'POCL_DEVICES': 'pthread pthread',
                       'YOKE_OPENCL_GROUP': size})
  endforeach
endif

# Whether these can run is found out when they do, so that the same programs serve any libyoke.
with_cuda = find_program('with_cuda.sh')

# tools/bundled/check lists the same programs.
foreach name, command : {
  'back end': [device_tests, '[cuda],[cublas],[tuned],[arguments]'],
  'public calls': [api_test, '~[opencl]~[cpu]'],
  'random programs': [property_test],
  # The GEMM cases expect the triple loop's rounding, which is not cuBLAS's.
  'codelets': [codelet_tests, '~GEMM*'],
  'apps': [app_tests, '[apps]'],
  'graph apps': [graph_tests, '[apps]'],
}
  test(name, with_cuda, args: ['gpu', command], suite: 'cuda', timeout: 600, is_parallel: false,
    depends: yoke_program, env: program_env + {'TEST_DEVICES': 'cuda:1'})
endforeach
test('random programs beside cores', with_cuda, args: ['gpu', property_test], suite: 'cuda',
  timeout: 600, is_parallel: false, depends: yoke_program,
  env: program_env + {'TEST_DEVICES': 'cpu:1,cuda:all'})

test('no driver', with_cuda, args: ['back-end', files('without_driver.sh')], suite: 'nvrtc',
  timeout: 120, depends: yoke_program, env: program_env)
test('the check itself', with_cuda, args: ['back-end', device_tests, '[nvrtc]'], suite: 'nvrtc',
  timeout: 120, depends: yoke_program, env: program_env)
test('the kernels of every app', with_cuda, args: ['back-end', files('every_app.sh')], suite: 'nvrtc',
  timeout: 300, depends: yoke_program, env: program_env)
test('the language', with_cuda, args: ['back-end', api_test, '-#', '[#language]'], suite: 'nvrtc',
  timeout: 120, depends: yoke_program, env: program_env + {'YOKE_CUDA_CHECK': '80'})

test('choosing a StarPU', find_program('choosing_starpu.sh'), suite: 'unit', timeout: 60)

cuda_toolkit_dep = dependency('cuda', version: '>=12', modules: ['cudart'], include_type: 'system',
  required: get_option('cuda').disabled() ? get_option('cuda') : false)
if cuda_toolkit_dep.found()
  executable('copy_bandwidth', 'copy_bandwidth.c', dependencies: cuda_toolkit_dep)
  subdir('stand_in')
  # What is learned of made-up GPUs must not be found by a run on real ones.
  stand_in_env = program_env + {'XDG_CACHE_HOME': test_env['XDG_CACHE_HOME'] / 'stand-in',
                                'TEST_PROGRAMS': '25', 'YOKE_CUDA_GROUP': '8'}
  foreach name, run : {
    'back end': ['cuda:1', device_tests, '[cuda],[tuned],[arguments],[pair]'],
    'steady programs': ['cuda:1', device_tests, '[stand-in]'],
    'a guest among GPUs': ['cuda:1', device_tests, '[among-gpus]'],
    'plain C': ['cpu:1,cuda:1', language_test, '[runs]'],
    'random programs': ['cpu:1,cuda:2', property_test, '*'],
  }
    test(name, with_cuda,
      args: ['back-end', 'env', 'LD_PRELOAD=' + cuda_stand_in.full_path(), run[1], run[2]],
      suite: 'stand-in', timeout: 300, depends: [yoke_program, cuda_stand_in],
      env: stand_in_env + {'TEST_DEVICES': run[0]})
  endforeach
endif
