add_languages('cpp', native: false)

catch_dep = dependency('catch2', include_type: 'system')
glpk_dep = cc.find_library('glpk')

support_include = include_directories('.')
support_dep = declare_dependency(
  link_with: static_library('test_support', 'support/main.cpp', 'support/runtime.cpp',
    include_directories: support_include, dependencies: [catch_dep, yoke_dep]),
  include_directories: support_include,
  dependencies: [catch_dep, yoke_dep],
)

# StarPU's and PoCL's caches stay in the build tree.
test_env = {
  'XDG_CACHE_HOME': meson.project_build_root() / 'cache',
  'POCL_DEVICES': 'pthread pthread',
}

# Each suite forces its devices, so that one back end cannot hide another's failure.
device_suites = {'cpu': 'cpu:2'}
if opencl_dep.found()
  device_suites += {'opencl': 'opencl:1', 'mixed': 'cpu:1,opencl:2'}
endif

subdir('property')
subdir('codelets')
subdir('apps')
subdir('bench')
