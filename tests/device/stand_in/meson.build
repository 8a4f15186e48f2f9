# Yoke opens the driver by this name, and finds the preloaded library.
cuda_stand_in = shared_library('cuda', 'blas.cpp', 'devices.cpp', 'faults.cpp', 'hand_written.cpp',
  'kernels.cpp', 'launch.cpp', 'memory.cpp', 'streams.cpp',
  include_directories: [public_include, support_include, include_directories('../../../codelets')],
  soversion: 1,
  cpp_args: ['-ffp-contract=off', '-Wno-unknown-pragmas',
             '-DKERNEL_SIDE="@0@"'.format(meson.current_source_dir() / 'kernel_side.hpp'),
             '-DKERNEL_CACHE="@0@"'.format(meson.project_build_root() / 'cache' / 'stand-in')],
  dependencies: [cuda_toolkit_dep.partial_dependency(compile_args: true, includes: true), dependency('dl')])
