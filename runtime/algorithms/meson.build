sources += files('all_to_all.c', 'calls.c', 'compact.c', 'gather.c', 'generic_kernel.c', 'job.c',
  'migrate.c', 'owners.c', 'prefix_sums.c', 'radix_sort.c', 'reshape.c', 'resize.c', 'scan.c',
  'sort.c', 'temporaries.c')
