# Running the system's compiler, the kernel cache, and kernels from text.
compiler_sources = files('subject.c')
foreach name : ['backend/cpu/c_compiler', 'backend/cpu/compilation', 'backend/cpu/loader',
                'backend/cpu/toolchain', 'backend/kernel_cache', 'base/subprocess', 'base/whole_file']
  compiler_sources += files('../../runtime' / name + '.c')
endforeach
compiler_subject = executable('compiler_subject', compiler_sources,
  include_directories: [public_include, internal_include],
  link_with: [planner_lib, atomic_file_lib],
  dependencies: [glpk_dep, math_dep, dependency('threads'), dependency('dl')],
)
from_text = executable('from_text', 'from_text.c', dependencies: yoke_dep)
plugin = shared_module('plugin', 'plugin.c', dependencies: yoke_dep)

foreach suite, devices : device_suites
  test('kernels from text', from_text, args: devices, suite: suite, timeout: 120,
    env: test_env + (suite == 'cpu' ? {'YOKE_COMPILE': 'always'} : {}))
endforeach

compiler_python = find_program('python3', required: false)
if compiler_python.found()
  test('the compiler and the kernel cache', compiler_python, args: files('compiler.py'),
    depends: [compiler_subject, from_text, plugin], suite: 'faults', timeout: 180,
    env: test_env + {
      'TEST_SUBJECT': compiler_subject.full_path(),
      'TEST_FROM_TEXT': from_text.full_path(),
      'TEST_PLUGIN': plugin.full_path(),
      'TEST_OPENCL': opencl_dep.found() ? '1' : '0',
    })
endif
