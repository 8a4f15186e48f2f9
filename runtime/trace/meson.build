# `yoke report` prints the same summary as the library.
summary_lib = static_library('yoke_summary', 'summary.c',
  include_directories: [public_include, internal_include],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
summary_dep = declare_dependency(
  link_with: summary_lib, include_directories: [public_include, include_directories('..')])

# The tools and the apps write their files as the library writes a trace.
atomic_file_lib = static_library('yoke_atomic_file', '../base/atomic_file.c',
  include_directories: internal_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
atomic_file_dep = declare_dependency(
  link_with: atomic_file_lib, include_directories: include_directories('..'))

# It needs a clock, but no StarPU.
trace_lib = static_library('yoke_trace',
  'trace.c',
  'record/access_records.c', 'record/event.c', 'record/names.c', 'record/recorder.c',
  'record/spill_file.c', 'record/usage.c',
  'merge/areas.c', 'merge/clocks.c', 'merge/graph.c', 'merge/lanes.c', 'merge/sorter.c',
  'merge/timeline.c',
  'formats/dot.c', 'formats/event_order.c', 'formats/format.c', 'formats/json.c',
  'formats/output.c', 'formats/paje.c', 'formats/paraver.c',
  c_args: '-DYK_VERSION="@0@"'.format(meson.project_version()),
  include_directories: [public_include, internal_include],
  link_whole: [summary_lib, atomic_file_lib],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

if not simulated
  install_subdir('paraver', install_dir: get_option('datadir') / 'yoke')
endif
