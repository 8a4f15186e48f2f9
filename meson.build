project('yoke', 'c',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
math_dep = cc.find_library('m', required: false)
glpk_dep = cc.find_library('glpk', has_headers: 'glpk.h')

public_include = include_directories('runtime/include')

subdir('sched')
subdir('runtime')
subdir('codelets')

if not meson.is_subproject()
  subdir('apps')
  subdir('tools')
  if get_option('tests')
    subdir('tests')
  endif
endif
