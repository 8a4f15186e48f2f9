# What a kernel's text means on devices.
small_math = static_library('small_math', 'math.c', c_args: ['-Os', '-w', '-DTEST_SMALL'],
  dependencies: yoke_dep)

language_test = executable('language', 'math.c', 'on_devices.cpp', 'plain_c.c', 'refused.c',
  opencl_dep.found() ? files('../faults/faulty_driver.c') : [],
  c_args: opencl_args + ['-w'], # the bodies are odd on purpose
  cpp_args: opencl_dep.found() ? ['-DTEST_FAULTY_DRIVER'] : [],
  export_dynamic: true, link_with: small_math,
  dependencies: [support_dep, opencl_dep, dependency('dl')])

# The source files are named from the build folder.
if opencl_dep.found()
  language_env = test_env + {'TEST_DEVICES': 'cpu:1,opencl:1'}
  test('plain C on a device', language_test, args: '[runs],[opencl],[sums]', suite: 'opencl',
    timeout: 180, env: language_env, workdir: meson.project_build_root())
  test('float sums in a GPU\'s launch shape', language_test, args: '[sums]', suite: 'opencl',
    timeout: 120, env: language_env + {'YOKE_OPENCL_GROUP': '8'})
endif

test('plain C for CUDA', find_program('../device/with_cuda.sh'),
  args: ['back-end', language_test, '[nvrtc]'], suite: 'nvrtc', timeout: 180, depends: yoke_program,
  workdir: meson.project_build_root(),
  env: test_env + {'TEST_PROGRAM': yoke_program.full_path(), 'TEST_DEVICES': 'cpu:1',
                   'YOKE_CUDA_CHECK': '80'})

test('compile errors', find_program('compile_errors.sh'), suite: 'unit', timeout: 120,
  args: [meson.project_source_root() / 'runtime/include', cc.cmd_array()])
