add_languages('cpp', native: false)

# With line numbers alone, an optimised test compiles in three quarters of the time.
catch_dep = declare_dependency(dependencies: dependency('catch2', include_type: 'system'),
  compile_args: get_option('buildtype') == 'debugoptimized' ? '-g1' : [])

support_include = include_directories('.')
main_lib = static_library('test_main', 'support/main.cpp',
  include_directories: support_include, dependencies: catch_dep)
runtime_lib = static_library('test_runtime', 'support/runtime.cpp',
  include_directories: support_include, dependencies: [catch_dep, yoke_dep])
support_dep = declare_dependency(
  link_with: [runtime_lib, main_lib],
  include_directories: support_include,
  dependencies: [catch_dep, yoke_dep],
)

# StarPU's and PoCL's caches stay in the build tree, and no test learns from another.
test_env = {
  'XDG_CACHE_HOME': meson.project_build_root() / 'cache',
  'POCL_DEVICES': 'pthread pthread',
  'YOKE_HISTORY': '0',
  # PoCL has a cache of its own, and compiles a second time for Yoke's.
  'YOKE_KERNEL_CACHE_BYTES': '0',
}
kernel_cache_env = test_env + {'YOKE_KERNEL_CACHE_BYTES': ''}

# Such a test waits for all that started before it, and cores idle meanwhile. So they come together, last.
alone = {'is_parallel': false, 'priority': -1}

# Each suite forces its devices, so that one back end cannot hide another's failure.
device_suites = {'cpu': 'cpu:2'}
if opencl_dep.found()
  device_suites += {'opencl': 'opencl:1', 'mixed': 'cpu:1,opencl:2'}
endif

# These link the planner alone, and see its insides.
unit_test = executable('unit',
  'plan/dependencies.cpp', 'plan/eviction.cpp', 'plan/flatten.cpp', 'plan/movement.cpp',
  'plan/planning.cpp', 'plan/schedule.cpp', 'plan/store.cpp',
  'region/region.cpp', 'sched/auto.cpp', 'sched/linear_program.cpp', 'sched/schedulers.cpp',
  'sched/tasks.cpp', 'sched/tasks_auto.cpp', 'sched/tasks_hpiww.cpp', 'sched/tasks_lp.cpp',
  include_directories: [support_include, public_include, internal_include],
  link_with: [main_lib, planner_lib],
  dependencies: [catch_dep, glpk_dep, dependency('threads'), dependency('dl')],
)
test('planner and schedulers', unit_test, suite: 'unit', timeout: 120)

subdir('api')
subdir('language')
subdir('bodies')
subdir('elements')
subdir('indexed')
subdir('nested')
subdir('algorithms')
subdir('property')
subdir('jam')
subdir('codelets')
subdir('apps')
subdir('graphs')
subdir('compare')
subdir('sched')
subdir('simulate')
subdir('device')
subdir('nodes')
subdir('ranks')
subdir('report')
subdir('trace')
subdir('check')
subdir('faults')
subdir('compiler')
subdir('variants')
subdir('process')
subdir('fuzz')
subdir('install')
subdir('manual')
subdir('memory')
subdir('bench')
