wrapped = []
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'aligned_alloc', 'strdup',
                'open_memstream', 'asprintf']
  wrapped += '-Wl,--wrap=' + name
endforeach

with_failing_heap = {
  'objects': yoke_lib.extract_all_objects(recursive: false),
  'link_with': [trace_lib, planner_lib],
  'link_args': wrapped,
  'include_directories': public_include,
  'dependencies': [starpu_dep, hwloc_dep, device_deps, mpi_dep, glpk_dep, math_dep, dependency('dl')],
}
failing_allocations = executable('failing_allocations', 'failing_allocations.c', 'failing_heap.c',
  kwargs: with_failing_heap)
test('each allocation of the algorithms fails in turn',
  executable('failing_algorithms', 'failing_algorithms.c', 'failing_heap.c', kwargs: with_failing_heap),
  suite: 'memory', env: test_env, timeout: 300)

# These are long, so they start first and do not end the run on one core.
test('each allocation fails in turn, with a trace', failing_allocations,
  args: ['cpu:2', meson.current_build_dir() / 'trace.json'], suite: 'memory', env: test_env, timeout: 300,
  priority: 1)
if opencl_dep.found()
  test('each allocation fails in turn, with a device', failing_allocations, args: 'cpu:1,opencl:1',
    suite: 'memory', env: test_env, timeout: 300, priority: 1)
endif
