# The accelerators' back ends.
runtime_folder = meson.project_source_root() / 'runtime'

device_units = executable('device_units', 'selection.cpp', 'tuning.cpp',
  runtime_folder / 'platform' / 'selection.c', runtime_folder / 'backend' / 'tuning.c',
  include_directories: [support_include, public_include, internal_include],
  link_with: [main_lib, planner_lib],
  dependencies: catch_dep)
test('work-group tuning and device selection', device_units, suite: 'unit', timeout: 30)

device_tests = executable('device_tests', 'arguments.cpp', 'c_bodies.c', 'cuda.cpp', 'ghosts.cpp',
  'guest.cpp', 'launches.cpp', 'steady.cpp', 'streams.cpp', 'tuned_launches.cpp',
  dependencies: [support_dep, codelets_dep, dependency('dl')])

indexed_sources = files('indexed.cpp', 'indexed_kernels.c')
if opencl_dep.found()
  indexed_sources += files('../faults/faulty_driver.c', 'indexed_faults.cpp')
endif
indexed_tests = executable('indexed_rows', indexed_sources, export_dynamic: true, c_args: opencl_args,
  dependencies: [support_dep, opencl_dep, dependency('dl')])

if opencl_dep.found()
  foreach size, cases : {'1': '*', '8': '[atomics],[shapes]'}
    test('rows through an index, in groups of ' + size, indexed_tests, args: cases, suite: 'mixed',
      timeout: 300, env: test_env + {'TEST_DEVICES': 'opencl', 'YOKE_OPENCL_GROUP': size})
  endforeach
  test('work-group tuning', device_tests, args: '[tuned]', suite: 'opencl', timeout: 120,
    env: test_env + {'TEST_DEVICES': 'opencl:1',
                     'POCL_CACHE_DIR': test_env['XDG_CACHE_HOME'] / 'pocl' / 'kcache'})
  foreach size : ['1', '8']
    test('arguments and reductions in groups of ' + size, device_tests, args: '[arguments],[pair]',
      suite: 'opencl', timeout: 120,
      env: test_env + {'TEST_DEVICES': 'opencl:1', 'POCL_DEVICES': 'pthread pthread',
                       'YOKE_OPENCL_GROUP': size})
  endforeach
  test('kernels in a GPU\'s shapes', device_tests, args: '[launches]', suite: 'opencl', timeout: 300,
    env: test_env + {'TEST_DEVICES': 'opencl:1', 'YOKE_OPENCL_GROUP': '8'})
  test('reductions and scratch in a GPU\'s shapes', find_program('../property/oclgrind.sh'),
    args: [device_tests, '[storage]'], suite: 'oclgrind', timeout: 300,
    env: {'XDG_CACHE_HOME': meson.project_build_root() / 'cache' / 'oclgrind',
          'TEST_DEVICES': 'opencl:1', 'YOKE_OPENCL_GROUP': '16'})

  as_gpu = shared_module('as_gpu', 'as_gpu.c', '../faults/faulty_driver.c', c_args: opencl_args,
    include_directories: [support_include, public_include], dependencies: [opencl_dep, dependency('dl')])
  foreach name, run : {'faces': [device_tests, '[faces]'], 'random programs': [property_test, '~[starpu]']}
    test(name + ' in separate memory', find_program('env'),
      args: ['LD_PRELOAD=' + as_gpu.full_path(), run], suite: 'opencl', timeout: 300, depends: as_gpu,
      env: test_env + {'TEST_DEVICES': 'opencl:1', 'YOKE_OPENCL_GROUP': '1', 'TEST_PROGRAMS': '8'})
  endforeach
endif

# Whether these can run is found out when they do, so that the same programs serve any libyoke.
with_cuda = find_program('with_cuda.sh')

# tools/bundled/check lists the same programs.
cuda_tests = {
  'back end': [device_tests, '[cuda],[faces],[cublas],[tuned],[arguments],[launches]'],
  'public calls': [api_test, '~[opencl]~[cpu]'],
  'random programs': [property_test],
  # The GEMM cases expect the triple loop's rounding, which is not cuBLAS's.
  'codelets': [codelet_tests, '~GEMM*'],
  'apps': [app_tests, '[apps]'],
  'graph apps': [graph_tests, '[apps]'],
}
foreach name, command : cuda_tests
  test(name, with_cuda, args: ['gpu', command], suite: 'cuda', timeout: 600, kwargs: alone,
    depends: yoke_program, env: program_env + {'TEST_DEVICES': 'cuda:1'})
endforeach
test('random programs beside cores', with_cuda, args: ['gpu', property_test], suite: 'cuda',
  timeout: 600, kwargs: alone, depends: yoke_program,
  env: program_env + {'TEST_DEVICES': 'cpu:1,cuda:all'})

test('no driver', with_cuda, args: ['back-end', files('without_driver.sh')], suite: 'nvrtc',
  timeout: 120, depends: yoke_program, env: program_env)
test('the check itself', with_cuda, args: ['back-end', device_tests, '[nvrtc]'], suite: 'nvrtc',
  timeout: 120, depends: yoke_program, env: program_env)
test('the language', with_cuda, args: ['back-end', api_test, '-#', '[#language]'], suite: 'nvrtc',
  timeout: 120, depends: yoke_program, env: program_env + {'YOKE_CUDA_CHECK': '80'})

test('choosing a StarPU', find_program('choosing_starpu.sh'), suite: 'unit', timeout: 60)

cuda_toolkit_dep = dependency('cuda', version: '>=12', modules: ['cudart'], include_type: 'system',
  required: get_option('cuda').disabled() ? get_option('cuda') : false)
if cuda_toolkit_dep.found()
  subdir('stand_in')
  # What is learned of made-up GPUs must not be found by a run on real ones.
  stand_in_env = program_env + {'XDG_CACHE_HOME': test_env['XDG_CACHE_HOME'] / 'stand-in',
                                'TEST_PROGRAMS': '25', 'YOKE_CUDA_GROUP': '8'}
  foreach name : ['public calls', 'codelets', 'apps', 'graph apps']
    test(name, with_cuda,
      args: ['back-end', 'env', 'LD_PRELOAD=' + cuda_stand_in.full_path(), cuda_tests[name]],
      suite: 'stand-in', timeout: 600, depends: [yoke_program, cuda_stand_in],
      env: stand_in_env + {'TEST_DEVICES': 'cuda:1', 'YOKE_CUDA_GROUP': '64,32'})
  endforeach
  foreach name, run : {
    'back end': ['cuda:1', device_tests, cuda_tests['back end'][1] + ',[pair]'],
    'steady programs': ['cuda:1', device_tests, '[stand-in]'],
    'an exit during a build': ['cuda:1', device_tests, '[exits]'],
    'a guest among GPUs': ['cuda:1', device_tests, '[among-gpus]'],
    'rows through an index': ['cuda', indexed_tests, '~[driver]'],
    'plain C': ['cpu:1,cuda:1', language_test, '[runs]'],
    'elements': ['cpu:1,cuda:2', elements_test, '*'],
    'random programs': ['cpu:1,cuda:2', property_test, '*'],
  }
    test(name, with_cuda,
      args: ['back-end', 'env', 'LD_PRELOAD=' + cuda_stand_in.full_path(), run[1], run[2]],
      suite: 'stand-in', timeout: 300, depends: [yoke_program, cuda_stand_in],
      env: stand_in_env + {'TEST_DEVICES': run[0]})
  endforeach
  test('random sweeps in constant strides and several streams', with_cuda,
    args: ['back-end', 'env', 'LD_PRELOAD=' + cuda_stand_in.full_path(), sweeps_test, '[repeats]'],
    suite: 'stand-in', timeout: 300, depends: [yoke_program, cuda_stand_in],
    env: stand_in_env + {'TEST_DEVICES': 'cuda:2', 'TEST_PROGRAMS': '6', 'YOKE_COMPILE': 'always',
                         'STAND_IN_RESIDENT_THREADS': '2048'})

  gpu_python = find_program('python3', required: false)
  if gpu_python.found() and nvcc.found()
    test('registers, instructions and threads', with_cuda,
      args: ['back-end', gpu_python.full_path(), files('gpu_code.py'), nvcc.full_path(),
             files('../bench/peers/cuda_kernels.cuh'), device_tests, cuda_stand_in],
      suite: 'nvrtc', timeout: 300, depends: yoke_program,
      env: program_env + {'XDG_CACHE_HOME': stand_in_env['XDG_CACHE_HOME']})
  endif
endif
