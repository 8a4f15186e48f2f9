replay_dep = declare_dependency(dependencies: [machine_file_dep, report_dep])
replay_library = static_library('replay', 'harness.c', 'replay.c', dependencies: replay_dep)

# Only tools/fuzz asks for these. They take the readers without libyoke, and so build in seconds.
has_libfuzzer = cc.get_id() == 'clang'
if has_libfuzzer
  fuzzed_sources = [reader_sources, embedded_page, files('harness.c', '../../tools/output.c')]
  foreach folder, names : {
    'runtime': ['base/atomic_file', 'base/status', 'base/vector', 'trace/summary'],
    'tools/simulate': ['fields', 'machine_file', 'presets'],
    'tools/report': ['advice', 'analysis', 'chain', 'cover', 'events', 'fields', 'graph', 'link',
      'losses', 'page', 'page_data', 'print', 'read', 'shares', 'tareador', 'texts', 'trace'],
  }
    foreach name : names
      fuzzed_sources += files('../..' / folder / name + '.c')
    endforeach
  endforeach

  libfuzzer_flags = ['-fsanitize=fuzzer,address,undefined,float-cast-overflow', '-fno-sanitize-recover=all']
  libfuzzer_dep = declare_dependency(compile_args: libfuzzer_flags, link_args: libfuzzer_flags,
    include_directories: [apps_include, public_include, report_include],
    dependencies: [jansson_dep, math_dep])
  sanitized_library = static_library('sanitized', fuzzed_sources,
    c_args: '-DPRESETS_FOLDER="@0@"'.format(meson.project_source_root() / 'tools/simulate/machines'),
    dependencies: libfuzzer_dep, build_by_default: false)
endif

foreach target : ['csv', 'machine', 'matrix_market', 'pqr', 'rodinia', 'stg', 'trace', 'vert', 'wfcommons']
  source = target in ['stg', 'wfcommons'] ? 'task_graph.c' : target + '.c'
  replay = executable('replay_' + target, source, link_with: replay_library, dependencies: replay_dep)
  test('seeds of ' + target, replay, args: meson.current_source_dir() / 'seeds' / target,
    suite: 'unit', timeout: 30)
  if has_libfuzzer
    executable('fuzz_' + target, source, link_with: sanitized_library, dependencies: libfuzzer_dep,
      build_by_default: false)
  endif
endforeach
