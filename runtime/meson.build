starpu_dep = dependency('starpu-1.4', 'starpu-1.3', include_type: 'system')
hwloc_dep = dependency('hwloc', version: '>=2')

starpu_has_opencl = cc.get_define('STARPU_USE_OPENCL',
  prefix: '#include <starpu_config.h>', dependencies: starpu_dep) != ''
opencl_dep = dependency('OpenCL', required: get_option('opencl').require(starpu_has_opencl,
  error_message: 'StarPU was built without OpenCL'))

internal_include = include_directories('.', '../sched')
opencl_args = ['-DCL_TARGET_OPENCL_VERSION=120']

# Planning is pure: it needs no StarPU, no device and no clock, and the unit tests link it alone.
planner_lib = static_library('yoke_planner',
  'api/args.c',
  'base/device_list.c', 'base/status.c', 'base/vector.c',
  'region/box.c', 'region/map.c', 'region/periodic.c',
  'model/access.c', 'model/kernel.c', 'model/machine.c', 'model/range.c', 'model/token.c',
  'model/type.c',
  'plan/array.c', 'plan/assign.c', 'plan/late.c', 'plan/options.c', 'plan/roaming.c',
  'plan/check.c', 'plan/csr.c', 'plan/history.c', 'plan/loop.c', 'plan/pass.c',
  'plan/piece.c', 'plan/registry.c', 'plan/room.c', 'plan/round.c', 'plan/step.c',
  'plan/transfer.c',
  include_directories: [public_include, internal_include],
  link_whole: sched_lib,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

sources = files(
  'trace/usage.c',
  'device/cpu.c', 'device/guest.c', 'device/host_memory.c', 'device/launch.c', 'device/survey.c',
  'device/topology.c',
  'engine/codelets.c', 'engine/handles.c', 'engine/placement.c', 'engine/threads.c',
  'engine/engine.c', 'engine/execute.c', 'engine/policy.c', 'engine/startup.c', 'engine/tasks.c',
  'api/acquire.c', 'api/arrays.c', 'api/calls.c', 'api/flights.c', 'api/runtime.c',
  'api/submit.c',
)
runtime_args = opencl_args + ['-DYK_VERSION="@0@"'.format(meson.project_version())]
if opencl_dep.found()
  sources += files('device/opencl.c', 'device/opencl_build.c', 'device/opencl_copy.c',
    'device/opencl_file.c', 'device/opencl_meter.c', 'device/opencl_run.c',
    'device/prelude.c', 'device/source.c')
  runtime_args += '-DYK_HAVE_OPENCL'
endif

yoke_lib = shared_library('yoke', sources,
  c_args: runtime_args,
  include_directories: [public_include, internal_include],
  link_whole: planner_lib,
  dependencies: [starpu_dep, hwloc_dep, opencl_dep, glpk_dep, math_dep, dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

# Kernels are compiled in the user's program, and call the C library's mathematics.
yoke_dep = declare_dependency(
  link_with: yoke_lib, include_directories: public_include, dependencies: math_dep)
meson.override_dependency('yoke', yoke_dep)

install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
import('pkgconfig').generate(yoke_lib,
  description: 'Loops that run on every core and accelerator',
  libraries: math_dep,
)
