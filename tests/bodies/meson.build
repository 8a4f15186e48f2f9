# The code that YK_KERNEL compiles into a program.
bodies_test = executable('bodies', 'results.c', c_args: '-ffp-contract=off',
  dependencies: [yoke_dep, math_dep])
test('compiled-in bodies', bodies_test, suite: 'cpu', timeout: 60,
  env: test_env + {'YOKE_DEVICES': 'cpu:2', 'YOKE_COMPILE': 'off'})

if host_machine.cpu_family() == 'x86_64'
  compilers = {cc.get_id(): cc.cmd_array()}
  other_compiler = find_program('clang', required: false)
  if other_compiler.found() and cc.get_id() != 'clang'
    compilers += {'clang': [other_compiler.full_path()]}
  endif
  foreach name, command : compilers
    foreach language : ['c', 'c++']
      test('@0@ vectorises @1@'.format(name, language), find_program('vectorised.sh'), suite: 'unit',
        args: [meson.project_source_root() / 'runtime/include', language, command], timeout: 60)
    endforeach
  endforeach
endif
