# Each program races Yoke against the same algorithm under OpenMP, which is in NAME_openmp.cpp.
foreach name : ['scatter', 'pic', 'bfs', 'sort', 'collide', 'merge_sort']
  peer = static_library('bench_' + name + '_openmp', name + '_openmp.cpp', '../peers/team.cpp',
    cpp_args: peer_args, override_options: ['optimization=3'], include_directories: bench_include,
    dependencies: [apps_dep, hwloc_peer_dep, openmp_dep], build_by_default: false)
  program = executable(name, name + '.cpp', link_with: peer,
    dependencies: [bench_dep, apps_dep, openmp_dep], build_by_default: false)
  benchmark(name, find_program('../build_and_run.sh'),
    args: [meson.project_build_root(), name, program.full_path()], env: bench_env, timeout: 3600)
endforeach
