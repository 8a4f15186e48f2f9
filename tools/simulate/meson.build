# The presets are copied into a header's folder, so that a change to one rebuilds what embeds them.
presets = []
foreach name : ['amdlow3', 'armor1', 'dna2', 'escaflowne', 'minotauro', 'yona', 'h100x4']
  presets += files('machines' / name + '.json')
endforeach

machine_file_dep = declare_dependency(
  link_with: static_library('yoke_machine_file', 'fields.c', 'machine_file.c', 'presets.c',
    c_args: '-DPRESETS_FOLDER="@0@"'.format(meson.current_source_dir() / 'machines'),
    include_directories: internal_include, dependencies: apps_dep),
  include_directories: internal_include,
  dependencies: apps_dep,
)

if not simulated
  subdir_done()
endif

# StarPU's calls of these go to runtime/exec/simulated.
wraps = []
foreach name : ['mutex_init', 'mutex_destroy', 'mutex_lock', 'mutex_try_lock', 'mutex_unlock',
                'cond_init', 'cond_destroy', 'cond_wait', 'cond_wait_for', 'cond_notify_one',
                'cond_notify_all']
  wraps += '-Wl,--wrap=sg_' + name
endforeach

# A loaded scheduler may have been linked to libyoke, so the module answers to that name. Each copy
# of it must use its own symbols.
shared_module('yoke-rank', 'rank.c',  '../run.c', '../schedulers.c',
  name_prefix: '',
  include_directories: internal_include,
  link_whole: yoke_lib,
  link_args: ['-Wl,-Bsymbolic', '-Wl,-soname,libyoke.so.' + abi_version, wraps],
  dependencies: [measure_dep, starpu_dep],
)

executable('yoke-simulator', 'platform.c', 'simulator.c',
  c_args: '-DRANK_MODULE="yoke-rank.so"',
  dependencies: [machine_file_dep, simgrid_dep, dependency('dl')],
)
