jansson_dep = dependency('jansson', include_type: 'system')
apps_include = include_directories('.')

# OpenBLAS and LAPACKE are loaded when they are needed, not linked: graphs/blas.c says why.
openblas_dep = dependency('openblas', method: 'pkg-config', include_type: 'system')
cc.has_header('lapacke.h', dependencies: openblas_dep, required: true)
blas_library = static_library('yoke-blas', 'graphs/blas.c',
  c_args: '-DOPENBLAS_FOLDER="@0@"'.format(openblas_dep.get_variable(pkgconfig: 'libdir')),
  include_directories: [apps_include, public_include],
  dependencies: [openblas_dep.partial_dependency(compile_args: true), dependency('dl')],
)

reader_sources = files('io/csv.c', 'io/heading.c', 'io/json_place.c', 'io/json_text.c', 'io/lines.c',
  'io/matrix.c', 'io/matrix_market.c', 'io/molecule.c', 'io/number.c', 'io/records.c', 'io/rodinia.c',
  'io/stg.c', 'io/task_graph.c', 'io/text.c', 'io/wfcommons.c')

apps_library = static_library('yoke-apps',
  'app.c', 'common.c', 'settings.c', 'variant.c',
  'loops/cg.c', 'loops/corr.c', 'loops/gem.c', 'loops/gemm.c', 'loops/helmholtz.c', 'loops/himeno.c', 'loops/kmeans.c',
  'tasks/bitonic.c', 'tasks/blackscholes.c', 'tasks/convolution.c', 'tasks/matmul.c', 'tasks/mix.c', 'tasks/nbody.c', 'tasks/reduction.c',
  'tasks/stream.c', 'tasks/transpose.c',
  'cluster/advect.c', 'cluster/cavity.c', 'cluster/dstar.c',
  'irregular/pic.c', 'irregular/pic_diagnostics.c', 'irregular/pic_plasma.c',
  'irregular/fft.c', 'irregular/fft_fftw.c', 'irregular/fft_passes.c',
  'tasks/cholesky.c', 'tasks/sparselu.c', 'tasks/taskbench.c',
  'graphs/cholesky_tasks.c', 'graphs/metg.c', 'graphs/patterns.c', 'graphs/reference.c',
  'graphs/sparselu_tasks.c', 'graphs/taskbench_tasks.c',
  'tasks/dag.c', 'graphs/dag_layout.c', 'graphs/dag_tasks.c', 'graphs/random_graph.c',
  'tasks/trisolve.c', 'graphs/trisolve_tasks.c', 'sparse/levels.c', 'sparse/triangle.c',
  'sparse/csr.c', 'sparse/nas.c',
  'irregular/bfs.c', 'irregular/bfs_graph.c', 'irregular/bfs_search.c',
  'irregular/collide.c', 'irregular/collide_mesh.c', 'irregular/collide_query.c', 'irregular/collide_reference.c',
  'irregular/sort.c',
  reader_sources, 'io/vtk.c',
  # The serial references must round as the kernels do, and are vectorised to keep checks short.
  c_args: ['-ffp-contract=off'],
  override_options: get_option('optimization') == '2' ? ['optimization=3'] : [],
  include_directories: apps_include,
  link_with: blas_library,
  dependencies: [yoke_dep, codelets_dep, codelets_cuda_dep, atomic_file_dep, jansson_dep, math_dep],
)

apps_dep = declare_dependency(
  link_with: apps_library,
  include_directories: apps_include,
  dependencies: [yoke_dep, codelets_dep, atomic_file_dep, jansson_dep, math_dep],
)
