codelets_include = include_directories('include')
subdir('cuda')

codelets_library = build_target('yoke-codelets',
  'cg.c', 'corr.c', 'gem.c', 'gemm.c', 'helmholtz.c', 'himeno.c', 'kmeans.c', 'shapes.c',
  'bitonic.c', 'blackscholes.c', 'convolution.c', 'nbody.c', 'stream.c', 'sum.c', 'transpose.c',
  'advect.c', 'cavity.c', 'compact.c', 'dstar.c',
  # A square root in a shared function does not vectorise if it may set errno.
  c_args: ['-ffp-contract=off', '-fno-math-errno'],
  include_directories: codelets_include,
  dependencies: [yoke_dep, math_dep, codelets_cuda_dep],
  gnu_symbol_visibility: 'hidden',
  target_type: simulated ? 'static_library' : 'shared_library',
  kwargs: simulated ? {} : installed_library,
)

codelets_dep = declare_dependency(
  link_with: codelets_library,
  include_directories: codelets_include,
  dependencies: yoke_dep,
)
meson.override_dependency('yoke-codelets', codelets_dep)

if not simulated
  install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
endif
