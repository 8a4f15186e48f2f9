# `meson test --benchmark --verbose` builds and runs these. Add `--test-args='--pairs 11'` for a
# rough figure sooner.
bench_include = include_directories('.')
plain_loops = static_library('bench_plain_loops', 'plain_loops.c', dependencies: yoke_dep,
  override_options: ['optimization=2'], build_by_default: false)
bench_dep = declare_dependency(
  link_with: static_library('bench_support',
    'command.cpp', 'loops_on_yoke.cpp', 'measure.cpp', 'on_yoke.cpp', 'peer_module.cpp', 'race.cpp',
    'remote.cpp', 'sides.cpp', 'workload.cpp',
    cpp_args: '-DPEER_MODULE_FOLDER="@0@"'.format(meson.current_build_dir()),
    link_with: plain_loops, dependencies: codelets_dep, build_by_default: false),
  include_directories: bench_include,
  dependencies: [codelets_dep, dependency('threads'), dependency('dl')],
)

# Meson sets MALLOC_PERTURB_ unless told otherwise, and it would fill every allocation.
bench_env = {'XDG_CACHE_HOME': test_env['XDG_CACHE_HOME'], 'MALLOC_PERTURB_': '0',
  'YOKE_HISTORY': '0'}
benchmarks = {'many_tasks': [], 'tracing': []}
benchmarks += {'planning_at_scale': declare_dependency(
  link_with: planner_lib, include_directories: internal_include, dependencies: glpk_dep)}

openmp_dep = dependency('openmp', language: 'cpp', required: false)
hwloc_peer_dep = dependency('hwloc', include_type: 'system')
cpp = meson.get_compiler('cpp')
real_args = cpp.get_supported_arguments('-ffp-contract=fast', '-fno-math-errno',
  '-fno-trapping-math')
peer_args = cpp.get_supported_arguments('-march=native') + real_args
if openmp_dep.found()
  # Every side spends its time in the same BLAS calls, so these need no flags of their own.
  cholesky_peers = static_library('bench_cholesky_peers',
    'tiled_matrix.cpp', 'peers/cholesky_openmp.cpp', 'peers/cholesky_starpu.cpp', 'peers/team.cpp',
    dependencies: [apps_dep, hwloc_peer_dep, openmp_dep, starpu_dep], build_by_default: false)
  benchmarks += {'cholesky': declare_dependency(
    link_with: cholesky_peers, dependencies: [apps_dep, openmp_dep, starpu_dep])}
endif

if opencl_dep.found()
  benchmarks += {'auto': measure_dep, 'coexecution': []}
endif

if openmp_dep.found()
  subdir('irregular')
endif

foreach name, extra_deps : benchmarks
  program = executable(name, name + '.cpp', dependencies: [bench_dep, extra_deps],
    build_by_default: false)
  benchmark(name, find_program('build_and_run.sh'),
    args: [meson.project_build_root(), name, program.full_path()], env: bench_env, timeout: 3600)
endforeach

# The tables of speed.sh. Its programs load their peers as modules: see peer_module.hpp.
if openmp_dep.found()
  # A set's 'openmp' files are built with each compiler, and its 'tbb' files, if any, with oneTBB.
  peer_sets = {'loop_peers': {'openmp': files('peers/advect.cpp', 'peers/cavity.cpp',
    'peers/cg.cpp', 'peers/corr.cpp', 'peers/dstar.cpp', 'peers/elementwise.cpp', 'peers/gem.cpp',
    'peers/gemm.cpp', 'peers/kmeans.cpp', 'peers/stencils.cpp')}}

  speed_programs = [executable('versus_openmp',
    'versus_openmp.cpp', 'science_on_yoke.cpp', 'versions.cpp',
    cpp_args: '-DPYTHON_PEERS="@0@"'.format(meson.current_source_dir() / 'peers/python/serve.py'),
    dependencies: [bench_dep, apps_dep], build_by_default: false)]

  yoke_side = executable('yoke_side', 'yoke_side.cpp', dependencies: bench_dep,
    build_by_default: false)
  launch_args = ['-DYOKE_SIDE="@0@"'.format(yoke_side.full_path())]
  bench_mpirun = find_program('mpirun', required: false)
  if mpi_dep.found() and bench_mpirun.found()
    launch_args += '-DMPIRUN="@0@"'.format(bench_mpirun.full_path())
  endif
  speed_programs += executable('under_conditions', 'under_conditions.cpp', cpp_args: launch_args,
    dependencies: bench_dep, build_by_default: false)

  # It adds to `speed_programs` and `peer_sets`.
  subdir('overheads')

  tbb_dep = dependency('tbb', include_type: 'system', required: false)
  clang = find_program('clang++', required: false)
  has_clang = cpp.get_id() != 'clang' and clang.found() and run_command(clang, '-fopenmp',
    '-include', 'omp.h', '-fsyntax-only', '-xc++', '/dev/null', check: false).returncode() == 0
  if has_clang
    # Meson has one C++ compiler to a build.
    compile_with_clang = generator(clang, output: '@BASENAME@.o', depfile: '@BASENAME@.d',
      arguments: ['-std=c++17', '-O3', '-g', '-Wall', '-Wextra', '-fopenmp', '-fPIC',
        '-fvisibility=hidden', '-I' + meson.current_source_dir(),
        '-idirafter', hwloc_peer_dep.get_variable(pkgconfig: 'includedir'),
        '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'] + peer_args)
  endif

  peer_modules = []
  in_every_module = files('peers/entry.cpp', 'peers/team.cpp')
  module_settings = {'name_prefix': '', 'gnu_symbol_visibility': 'hidden',
    'override_options': ['optimization=3'], 'build_by_default': false}
  foreach set, sources : peer_sets
    peer_modules += shared_module(set + '-' + cpp.get_id(), sources['openmp'], in_every_module,
      cpp_args: peer_args, dependencies: [openmp_dep, hwloc_peer_dep], kwargs: module_settings)
    if has_clang
      peer_modules += custom_target(output: set + '-clang.so',
        input: compile_with_clang.process(sources['openmp'], in_every_module),
        command: [clang, '-shared', '-fopenmp', '@INPUT@', '-o', '@OUTPUT@',
          '-L' + hwloc_peer_dep.get_variable(pkgconfig: 'libdir'), '-lhwloc'])
    endif
    if tbb_dep.found() and 'tbb' in sources
      peer_modules += shared_module(set + '-oneTBB', sources['tbb'], in_every_module,
        cpp_args: peer_args + ['-DPEER_TBB', '-fopenmp-simd'],
        dependencies: [tbb_dep, hwloc_peer_dep], kwargs: module_settings)
    endif
  endforeach

  # For tools/bundle. The peers are for any processor with AVX2, since the node's is not known.
  executable('scaling', 'scaling.cpp', dependencies: [bench_dep, hwloc_peer_dep],
    build_by_default: false)
  shared_module('portable_peers', 'peers/stencils.cpp', in_every_module,
    cpp_args: cpp.get_supported_arguments('-march=x86-64-v3') + real_args,
    dependencies: [openmp_dep, hwloc_peer_dep], kwargs: module_settings)

  alias_target('speed', speed_programs, yoke_side, peer_modules)
  program_paths = []
  foreach program : speed_programs
    program_paths += program.full_path()
  endforeach
  benchmark('speed', find_program('build_and_run.sh'),
    args: [meson.project_build_root(), 'speed', files('speed.sh'), program_paths, '--'],
    env: bench_env, timeout: 3600)
endif

if openmp_dep.found() and mpi_dep.found()
  # Open MPI's header would otherwise bring in its C++ bindings, which are a library of their own.
  bench_mpi_dep = declare_dependency(compile_args: '-DOMPI_SKIP_MPICXX', dependencies: mpi_dep)
  mpi_peers = static_library('bench_mpi_peers',
    'peers/advect_mpi.cpp', 'peers/himeno_mpi.cpp', 'peers/slabs.cpp',
    cpp_args: peer_args, override_options: ['optimization=3'],
    dependencies: [openmp_dep, bench_mpi_dep], build_by_default: false)
  program = executable('ranks', 'ranks.cpp', link_with: mpi_peers,
    dependencies: [bench_dep, openmp_dep, bench_mpi_dep], build_by_default: false)
  benchmark('ranks', find_program('build_and_run.sh'),
    args: [meson.project_build_root(), 'ranks', files('ranks.sh'), program.full_path()],
    env: bench_env, timeout: 3600)
endif

if cuda_toolkit_dep.found() and nvcc.found()
  cuda_peers = custom_target(input: 'peers/cuda_peers.cu', output: 'cuda_peers.o',
    depfile: 'cuda_peers.d',
    command: [nvcc, '-std=c++17', '-O2', '-arch=' + get_option('gpu_architecture'),
              '-Wno-deprecated-gpu-targets', '-Xcompiler=-fPIC', '-I', meson.current_source_dir(),
              '-MMD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  executable('versus_cuda', 'versus_cuda.cpp', cuda_peers, dependencies: [bench_dep, cuda_toolkit_dep],
    build_by_default: false)
endif

if python.found()
  benchmark('simulated', python, args: [files('simulated.py'), yoke_program], env: bench_env,
    timeout: 7200)
endif
