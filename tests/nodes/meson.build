# Large nodes, made up through hwloc and the stand-in for CUDA.
large_node = custom_target('large_node', output: 'large_node.xml',
  command: [find_program('machine.py'), '@OUTPUT@'], build_by_default: true)

placement_sources = files('placement.cpp', 'sharing.cpp', '../plan/planning.cpp')
foreach name : ['gpu_sharing', 'matching', 'numa', 'page_layout', 'selection', 'topology',
                'worker_cores']
  placement_sources += runtime_folder / 'platform' / name + '.c'
endforeach
node_units = executable('node_units', placement_sources,
  include_directories: [support_include, public_include, internal_include],
  link_with: [main_lib, planner_lib],
  dependencies: [catch_dep, hwloc_dep, glpk_dep, dependency('dl')])
test('placement on large nodes', node_units, suite: 'unit', timeout: 60, depends: large_node,
  env: {'TEST_MACHINE': large_node.full_path()})

# It exports the calls that it records, and the libraries under it bind to those.
node_subject = executable('node_subject', 'subject.c', 'recorder.c', '../faults/surroundings.c',
  opencl_dep.found() ? 'odd_platforms.c' : [], export_dynamic: true, c_args: opencl_args,
  dependencies: [yoke_dep, hwloc_dep, opencl_dep, dependency('dl')])
nodes = find_program('nodes.py')
nodes_env = {'TEST_MACHINE': large_node.full_path(), 'TEST_SUBJECT': node_subject.full_path(),
             'MPIEXEC_TIMEOUT': '120'}
nodes_need = [node_subject, large_node]

test('NUMA nodes', nodes, args: 'Cores', suite: 'faults', timeout: 180, depends: nodes_need,
  env: test_env + nodes_env)
if opencl_dep.found()
  test('odd OpenCL platforms', nodes, args: 'Platforms', suite: 'faults', timeout: 180,
    depends: nodes_need, env: test_env + nodes_env)
endif

gpu_classes = {'GPUs on NUMA nodes': 'Gpus'}
if mpi_dep.found()
  mpi_user = shared_module('mpi_user', 'mpi_user.c', dependencies: mpi_dep)
  test('ranks on NUMA nodes', nodes, args: 'Ranks', suite: 'mpi', kwargs: alone, timeout: 300,
    depends: nodes_need + mpi_user,
    env: test_env + nodes_env + {'TEST_MPI_USER': mpi_user.full_path()})
  gpu_classes += {'ranks and their GPUs': 'RanksWithGpus'}
endif

if cuda_toolkit_dep.found()
  foreach name, class : gpu_classes
    test(name, with_cuda, args: ['back-end', files('nodes.py'), class], suite: 'stand-in',
      kwargs: alone, timeout: 300, depends: nodes_need + [yoke_program, cuda_stand_in],
      env: stand_in_env + nodes_env + {'TEST_STAND_IN': cuda_stand_in.full_path()})
  endforeach
endif
