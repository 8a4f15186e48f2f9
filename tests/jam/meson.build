# Jammed loop nests against the compiled-in bodies. It calls the generator, so it has the library's
# objects. With the argument `all`, it tries every nest with every compiler and in C++.
jam_test = executable('jam', 'bodies.c', 'jam.c',
  objects: yoke_lib.extract_all_objects(recursive: true),
  include_directories: [public_include, internal_include],
  link_with: [planner_lib, trace_lib],
  dependencies: [starpu_dep, hwloc_dep, device_deps, mpi_dep, glpk_dep, math_dep, dependency('dl')],
)
test('jammed bodies', jam_test, suite: 'cpu', env: kernel_cache_env, timeout: 300)
