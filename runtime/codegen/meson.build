sources += files('text_kernel.c')
sources += custom_target('kernel_headers',
  output: 'kernel_headers.c',
  depfile: 'kernel_headers.d',
  command: [find_program('embed_headers.py'), meson.current_source_dir() / '../include', '@OUTPUT@',
            '@DEPFILE@'],
)

if simulated
  subdir_done()
endif
sources += files('address_spaces.c', 'complex.c', 'declarations.c', 'diagnosis.c', 'library.c',
  'origin.c', 'source.c', 'text.c', 'translate.c')
sources += files('device_body.c', 'device_reduce.c', 'device_writer.c')
sources += files('c_body.c', 'c_loops.c', 'c_nest.c', 'c_recipe.c', 'c_source.c')
if opencl_dep.found()
  sources += files('prelude_opencl.c')
endif
if cuda_dep.found()
  sources += files('prelude_cuda.c')
endif
sources += files('jam.c', 'jam_speculation.c', 'jam_statements.c', 'jam_text.c', 'jam_uniformity.c')
