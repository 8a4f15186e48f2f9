/* Sorts any number of records by their keys, in bounded memory. The sort is stable. */
#ifndef YOKE_TRACE_MERGE_SORTER_H
#define YOKE_TRACE_MERGE_SORTER_H

#include "trace/record/spill_file.h"

YK_BEGIN_DECLS

/* Set `memory` and the spill file's folder, and leave the rest zero. */
typedef struct yk_sorter {
    size_t memory; /* bytes of records that are sorted at once, into one run in the spill file */
    yk_spill_file spill;
    YK_VECTOR(char) unsorted;
    YK_VECTOR(yk_span) runs;
} yk_sorter;

void yk_sorter_clear(yk_sorter *sorter);
/* Reserves space for a record, which the caller fills at once. */
yk_status yk_sorter_claim(yk_sorter *sorter, size_t size, void **place);

typedef yk_status (*yk_record_visitor)(void *context, const yk_frame *record);
/* Calls `visit` on the records in order, until a call fails. May be called again. */
yk_status yk_sorter_visit(yk_sorter *sorter, yk_record_visitor visit, void *context);

YK_END_DECLS

#endif
