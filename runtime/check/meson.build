sources += files('access_checker.c', 'check.c', 'checked_run.c', 'findings.c', 'parameter_uses.c',
  'probe.c', 'provenance.c', 'sampling.c', 'shadow.c', 'trap.c')
