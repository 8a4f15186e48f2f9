/* Sorts any number of records by their keys, in bounded memory. Equal ones keep their order. */
#ifndef YOKE_TRACE_MERGE_SORTER_H
#define YOKE_TRACE_MERGE_SORTER_H

#include "trace/record/spill_file.h"

YK_BEGIN_DECLS

/* Set `memory` and the spool's folder, and leave the rest zero. */
typedef struct yk_sorter {
    size_t memory; /* so many bytes of records are sorted at once, and become a run in the spool */
    yk_spill_file spool;
    YK_VECTOR(char) unsorted;
    YK_VECTOR(yk_span) runs;
} yk_sorter;

void yk_sorter_clear(yk_sorter *sorter);
/* Makes room for a record, which the caller fills at once. */
yk_status yk_sorter_claim(yk_sorter *sorter, size_t size, void **place);

typedef yk_status (*yk_record_visitor)(void *context, const yk_frame *record);
/* Visits them in order, until a visit fails. It may be called again. */
yk_status yk_sorter_visit(yk_sorter *sorter, yk_record_visitor visit, void *context);

YK_END_DECLS

#endif
