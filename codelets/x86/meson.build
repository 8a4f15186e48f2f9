# These files alone may use AVX2 and AVX-512, so they are libraries of their own.
codelets_x86_dep = declare_dependency(sources: files('choose.c'))
if host_machine.cpu_family() == 'x86_64'
  versions = []
  foreach extension, names : {'avx2': ['corr.c', 'kmeans.c'],
                                'avx512dq': ['corr.c']}
    versions += static_library('yoke-codelets-' + extension, names,
      c_args: ['-m' + extension, '-DYK_CODELETS_FOR_' + extension.to_upper(), '-mfma', '-ffp-contract=off'],
      override_options: get_option('optimization') == '2' ? ['optimization=3'] : [],
      include_directories: ['..', public_include],
      gnu_symbol_visibility: 'hidden',
      pic: true,
    )
  endforeach
  codelets_x86_dep = declare_dependency(
    compile_args: '-DYK_CODELETS_X86', link_whole: versions, dependencies: codelets_x86_dep)
endif
