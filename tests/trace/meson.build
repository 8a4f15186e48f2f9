trace_parts = executable('trace_parts', 'parts.cpp',
  include_directories: [support_include, public_include, internal_include],
  link_with: [main_lib, trace_lib, planner_lib],
  dependencies: [catch_dep, glpk_dep, dependency('dl')],
)
test('parts of the recorder', trace_parts, suite: 'unit', timeout: 60)

scenes = executable('scenes', 'scenes.c', dependencies: yoke_dep)
messages = executable('messages', 'messages.c',
  include_directories: [public_include, internal_include],
  link_with: [trace_lib, planner_lib],
  dependencies: [glpk_dep, math_dep, dependency('dl')],
)

python = find_program('python3', required: false)
if not python.found()
  test('traces', find_program('sh'), args: ['-c', 'echo "skipped: no python3"; exit 77'],
    suite: 'trace')
  subdir_done()
endif

trace_env = test_env + {
  'TEST_PROGRAM': yoke_program.full_path(),
  'TEST_SCENES': scenes.full_path(),
  'TEST_MESSAGES': messages.full_path(),
  'TEST_PYPOP': meson.project_build_root() / 'pypop/bin/python',
  'TEST_OPENCL': opencl_dep.found() ? '1' : '0',
  'TEST_MPIRUN': mpi_dep.found() ? meson.project_source_root() / 'tests/support/mpirun.sh' : '',
  'MPIEXEC_TIMEOUT': '60',
  'PYTHONDONTWRITEBYTECODE': '1',
}
foreach name : ['formats', 'graph', 'recording', 'replacing']
  test('trace ' + name, python, args: files(name + '.py'),
    depends: [yoke_program, scenes, messages], env: trace_env, suite: 'trace', timeout: 300)
endforeach
