# Gives device_args and device_deps.
sources += files('cpu/compilation.c')
sources += files('cpu/c_compiler.c', 'cpu/loader.c', 'cpu/toolchain.c', 'kernel_cache.c')
sources += files('build_thread.c', 'cpu/host_memory.c', 'cpu/segment.c', 'launch.c')
sources += files('cpu/tiles.c')
opencl_args = ['-DCL_TARGET_OPENCL_VERSION=120']
device_args = opencl_args

if simulated
  sources += files('simulated/accelerator.c', 'simulated/cores.c', 'simulated/node.c')
  sources += files('simulated/no_variants.c')
  device_args += '-DYK_SIMULATED'
  simgrid_dep = dependency('simgrid', include_type: 'system')
  device_deps = [simgrid_dep]
  cuda_dep = dependency('', required: false)
  subdir_done()
endif

sources += files('arguments.c', 'backend.c', 'constant_strides.c', 'copy.c', 'cpu/cpu.c',
  'geometry.c', 'operation.c', 'kernel_streams.c', 'program.c', 'row_copy.c', 'run.c', 'staging.c', 'strides.c', 'tuning.c')

sources += files('cpu/duel.c', 'cpu/search.c', 'cpu/slices.c', 'cpu/specialiser.c',
  'cpu/variant_set.c', 'cpu/variants.c')

starpu_has_opencl = cc.get_define('STARPU_USE_OPENCL',
  prefix: '#include <starpu_config.h>', dependencies: starpu_dep) != ''
opencl_dep = dependency('OpenCL', required: get_option('opencl').require(starpu_has_opencl,
  error_message: 'StarPU was built without OpenCL'))
device_deps = [opencl_dep]

if opencl_dep.found()
  sources += files('opencl/opencl.c', 'opencl/opencl_build.c', 'opencl/opencl_copy.c',
    'opencl/opencl_events.c', 'opencl/opencl_file.c', 'opencl/opencl_memory.c',
    'opencl/opencl_discovery.c', 'opencl/opencl_run.c')
  device_args += '-DYK_HAVE_OPENCL'
endif

starpu_has_cuda = cc.get_define('STARPU_USE_CUDA',
  prefix: '#include <starpu_config.h>', dependencies: starpu_dep) != ''
# The runtime must be the shared one that StarPU uses, and the driver's library is never linked.
cuda_dep = dependency('cuda', version: '>=12', modules: ['cudart', 'nvrtc'], include_type: 'system',
  required: get_option('cuda').require(starpu_has_cuda,
    error_message: 'StarPU was built without CUDA; see tools/build-starpu --cuda'))

if cuda_dep.found()
  sources += files('cuda/cuda_backend.c', 'cuda/cuda_calls.c', 'cuda/cuda_compiler.c',
    'cuda/cuda_copy.c', 'cuda/cuda_discovery.c',
    'cuda/cuda_events.c', 'cuda/cuda_pin.c', 'cuda/cuda_run.c')
  device_args += '-DYK_HAVE_CUDA'
  device_deps += cuda_dep
endif
