# Variants for cores, which the system's compiler builds at run time.
variant_tests = executable('variant_tests', 'variants.cpp', 'kernels.c',
  '../../runtime/backend/cpu/duel.c',
  cpp_args: '-ffp-contract=off',
  include_directories: internal_include,
  dependencies: support_dep)
test('variants for cores', variant_tests, suite: 'cpu', env: kernel_cache_env, timeout: 240)
