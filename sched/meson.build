# A library of its own, to hold the schedulers to the public headers.
sched_lib = static_library('yoke_sched',
  'auto/auto.c', 'auto/backlog.c', 'auto/balance.c', 'auto/choice.c', 'auto/fit.c',
  'auto/affinity.c', 'auto/forecast.c', 'auto/model.c', 'auto/prior.c', 'auto/selection.c',
  'auto/profile.c', 'auto/profiler.c', 'auto/tasks.c', 'auto/coupled_loops.c',
  'box.c', 'hpiww.c', 'icount.c', 'lp.c', 'lp_tasks.c', 'pace.c', 'queue.c', 'rate.c', 'ratios.c',
  'shares.c', 'static.c', 'weights.c', 'window.c', 'ws.c',
  include_directories: public_include,
  dependencies: [glpk_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
