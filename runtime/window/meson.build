sources += files('in_flight.c', 'plan_cache.c', 'signatures.c', 'window.c')
