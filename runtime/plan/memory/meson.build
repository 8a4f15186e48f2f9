planner_sources += files('allocation.c', 'coherence.c', 'copies.c', 'footprint.c',
  'listed_rows.c', 'row_choice.c')
