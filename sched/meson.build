# A library of its own, to hold the schedulers to the public headers.
sched_lib = static_library('yoke_sched',
  'lp.c', 'rate.c', 'shares.c', 'static.c',
  include_directories: public_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
