sources += files('open_chain.c', 'in_flight.c', 'plan_cache.c', 'signatures.c', 'waiters.c',
  'window.c')
