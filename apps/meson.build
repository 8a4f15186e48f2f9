jansson_dep = dependency('jansson', include_type: 'system')
apps_include = include_directories('.')

apps_library = static_library('yoke-apps',
  'app.c', 'common.c', 'settings.c',
  'gemm.c', 'helmholtz.c', 'himeno.c', 'kmeans.c',
  'bitonic.c', 'blackscholes.c', 'convolution.c', 'matmul.c', 'mix.c', 'nbody.c', 'reduction.c',
  'stream.c', 'transpose.c',
  'cholesky.c', 'sparselu.c', 'taskbench.c',
  'io/csv.c', 'io/heading.c', 'io/number.c', 'io/records.c', 'io/rodinia.c', 'io/text.c',
  # The serial references must round as the kernels do, and are vectorised to keep checks short.
  c_args: ['-ffp-contract=off'],
  override_options: get_option('optimization') == '2' ? ['optimization=3'] : [],
  include_directories: apps_include,
  dependencies: [yoke_dep, codelets_dep, jansson_dep, math_dep],
)

apps_dep = declare_dependency(
  link_with: apps_library,
  include_directories: apps_include,
  dependencies: [yoke_dep, codelets_dep, jansson_dep, math_dep],
)
