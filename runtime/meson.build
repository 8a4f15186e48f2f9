starpu_dep = dependency('starpu-1.4', 'starpu-1.3', include_type: 'system')
hwloc_dep = dependency('hwloc', version: '>=2')

# Against a StarPU for SimGrid, all that is built is the simulator. See tools/simulate.
simulated = cc.get_define('STARPU_SIMGRID',
  prefix: '#include <starpu_config.h>', dependencies: starpu_dep) != ''

internal_include = include_directories('.', '../sched')
# Meson's own look-up knows only Open MPI.
mpi_dep = dependency('', required: false)
if not get_option('mpi').disabled() and not simulated
  mpi_dep = dependency('ompi-c', 'mpich', required: false, include_type: 'system')
  if not mpi_dep.found()
    mpi_dep = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
  endif
endif

# Each folder adds to these.
sources = []
planner_sources = []
foreach folder : ['base', 'region', 'model', 'plan', 'trace', 'backend', 'codegen', 'platform',
                  'analysis', 'check', 'exec', 'window', 'nested', 'api', 'algorithms']
  subdir(folder)
endforeach

# Planning is pure: it needs no StarPU, no device and no clock, and the unit tests link it alone.
planner_lib = static_library('yoke_planner', planner_sources,
  include_directories: [public_include, internal_include],
  link_whole: sched_lib,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

subdir('loading')

runtime_args = device_args + ['-DYK_VERSION="@0@"'.format(meson.project_version())]

yoke_lib = build_target('yoke', sources,
  target_type: simulated ? 'static_library' : 'shared_library',
  c_args: runtime_args,
  include_directories: [public_include, internal_include],
  link_whole: [planner_lib, trace_lib],
  dependencies: [starpu_dep, hwloc_dep, device_deps, mpi_dep, glpk_dep, math_dep, dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  # Its exit handlers, and the threads of the libraries under it, outlast a dlclose.
  link_args: simulated ? [] : ['-Wl,-z,nodelete'],
  kwargs: simulated ? {} : installed_library,
)

# Kernels are compiled in the user's program, and call the C library's mathematics.
yoke_dep = declare_dependency(
  link_with: yoke_lib, include_directories: public_include, dependencies: math_dep)
meson.override_dependency('yoke', yoke_dep)

if not simulated
  install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
endif
