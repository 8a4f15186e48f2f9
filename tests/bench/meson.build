# `meson test --benchmark --verbose` builds and runs these. Add `--test-args='--pairs 11'` for a
# rough figure sooner.
bench_dep = declare_dependency(
  link_with: static_library('bench_support',
    'command.cpp', 'measure.cpp', 'on_yoke.cpp', 'workload.cpp',
    dependencies: codelets_dep, build_by_default: false),
  dependencies: [codelets_dep, dependency('threads')],
)

# Meson sets MALLOC_PERTURB_ unless told otherwise, and it would fill every allocation.
bench_env = {'XDG_CACHE_HOME': test_env['XDG_CACHE_HOME'], 'MALLOC_PERTURB_': '0'}
benchmarks = {'peak_memory': [], 'many_tasks': []}

openmp_dep = dependency('openmp', language: 'cpp', required: false)
if openmp_dep.found()
  peers = static_library('bench_peers',
    'peers/gemm.cpp', 'peers/helmholtz.cpp', 'peers/himeno.cpp', 'peers/kmeans.cpp',
    'peers/team.cpp',
    cpp_args: meson.get_compiler('cpp').get_supported_arguments(
      '-march=native', '-ffp-contract=fast'),
    override_options: ['optimization=3'],
    dependencies: [openmp_dep, dependency('hwloc', include_type: 'system')],
    build_by_default: false,
  )
  benchmarks += {'versus_openmp': declare_dependency(link_with: peers, dependencies: openmp_dep)}

  # Every side spends its time in the same BLAS calls, so these need no flags of their own.
  cholesky_peers = static_library('bench_cholesky_peers',
    'tiled_matrix.cpp', 'peers/cholesky_openmp.cpp', 'peers/cholesky_starpu.cpp',
    dependencies: [apps_dep, openmp_dep, starpu_dep], build_by_default: false)
  benchmarks += {'cholesky': declare_dependency(
    link_with: [cholesky_peers, peers], dependencies: [apps_dep, openmp_dep, starpu_dep])}
endif

if opencl_dep.found()
  benchmarks += {'coexecution': []}
endif

foreach name, extra_deps : benchmarks
  program = executable(name, name + '.cpp', dependencies: [bench_dep, extra_deps],
    build_by_default: false)
  benchmark(name, find_program('build_and_run.sh'),
    args: [meson.project_build_root(), name, program.full_path()], env: bench_env, timeout: 900)
endforeach
