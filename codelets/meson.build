codelets_include = include_directories('include')

codelets_library = library('yoke-codelets',
  'gemm.c', 'helmholtz.c', 'himeno.c', 'kmeans.c', 'shapes.c',
  'bitonic.c', 'blackscholes.c', 'convolution.c', 'nbody.c', 'stream.c', 'sum.c', 'transpose.c',
  include_directories: codelets_include,
  dependencies: [yoke_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

codelets_dep = declare_dependency(
  link_with: codelets_library,
  include_directories: codelets_include,
  dependencies: yoke_dep,
)
meson.override_dependency('yoke-codelets', codelets_dep)

install_headers('include/yoke/codelets.h', 'include/yoke/task_codelets.h', subdir: 'yoke')
import('pkgconfig').generate(codelets_library,
  description: 'Stencil, matrix, clustering, sorting and other benchmark kernels for Yoke',
  requires: 'yoke',
)
