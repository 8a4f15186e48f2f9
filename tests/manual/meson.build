manual_python = find_program('python3', required: false)
if not manual_python.found()
  test('manual', find_program('sh'), args: ['-c', 'echo "skipped: no python3"; exit 77'],
    suite: 'manual')
  subdir_done()
endif

manual_programs = [executable('fdtd_serial', 'fdtd_serial.c', dependencies: math_dep)]
foreach name : ['fdtd', 'mesh', 'multigrid']
  manual_programs += executable(name, '../../docs/examples' / name + '.c',
    dependencies: yoke_dep, override_options: 'werror=true')
endforeach

manual_env = test_env + {
  'TEST_PROGRAMS': meson.current_build_dir(),
  'TEST_LIBRARY': yoke_lib.full_path(),
  'TEST_OPENCL': opencl_dep.found() ? '1' : '0',
  'TEST_MPIRUN': mpi_dep.found() ? meson.project_source_root() / 'tests/support/mpirun.sh' : '',
  'MPIEXEC_TIMEOUT': '60',
  'PYTHONDONTWRITEBYTECODE': '1',
}
# A program can load a sanitised library only if it is built likewise.
listing_compiler = cc.cmd_array()
if get_option('b_sanitize') != 'none'
  listing_compiler += '-fsanitize=' + get_option('b_sanitize')
endif

test('links and names', manual_python, args: files('references.py'),
  env: manual_env, suite: 'manual', timeout: 60)
test('listings', manual_python, args: [files('listings.py'), listing_compiler], depends: yoke_lib,
  env: manual_env, suite: 'manual', timeout: 300)
test('examples', manual_python, args: files('examples.py'), depends: manual_programs,
  env: manual_env, suite: 'manual', timeout: 300)
