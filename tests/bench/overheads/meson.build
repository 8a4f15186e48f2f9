peer_sets += {'overhead_peers': {
  'openmp': files('peers/empty_loop.cpp', 'peers/jacobi.cpp', 'peers/level_solve.cpp',
    'peers/stencil_tasks.cpp'),
  'tbb': files('peers/empty_loop.cpp'),
}}

overhead_sources = files('conditions.cpp', 'empty_loop.cpp', 'idle.cpp',
  'jacobi.cpp', 'main.cpp', 'metg.cpp', 'openblas.cpp', 'plain_starpu.cpp',
  'stencil.cpp', 'trisolve.cpp')
overhead_args = ['-ffp-contract=off'] + cpp.get_supported_arguments('-march=native',
  '-Wno-unknown-pragmas', '-Wno-psabi')
if opencl_dep.found()
  overhead_sources += files('jacobi_opencl.cpp', 'plain_opencl.cpp')
  overhead_args += ['-DOVERHEADS_OPENCL', opencl_args]
endif

# The peers' task must be as fast as Yoke's kernel, and round as it does.
speed_programs += executable('overheads', overhead_sources,
  cpp_args: overhead_args, override_options: ['optimization=3'],
  dependencies: [bench_dep, apps_dep, starpu_dep, opencl_dep], build_by_default: false)

# It does not link StarPU itself, so it can run on a libyoke that is built for more workers.
speed_programs += executable('many_workers',
  'conditions.cpp', 'jacobi.cpp', 'many_workers.cpp',
  dependencies: bench_dep, build_by_default: false)
