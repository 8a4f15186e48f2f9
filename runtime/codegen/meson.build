if simulated
  subdir_done()
endif
sources += files('prelude.c', 'source.c')
if opencl_dep.found()
  sources += files('prelude_opencl.c')
endif
if cuda_dep.found()
  sources += files('prelude_cuda.c')
endif
