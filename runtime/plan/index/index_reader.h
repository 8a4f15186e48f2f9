/* Reads the elements of index arrays that some iterations read, from host memory. */
#ifndef YOKE_PLAN_INDEX_INDEX_READER_H
#define YOKE_PLAN_INDEX_INDEX_READER_H

#include "plan/index/row_set.h"
#include "plan/loop.h"
#include "region/points.h"

YK_BEGIN_DECLS

/* Elements that are neighbours in memory. One beyond INT64_MAX comes out negative. */
typedef struct yk_index_run {
    const yk_operand *index;
    int64_t position; /* of the first, from the start of the host's view */
    int64_t count;
    const int64_t *values;
} yk_index_run;

typedef yk_status (*yk_index_visitor)(const yk_index_run *run, void *context);

/* Gives `visit` what `range` reads of the index arrays of `indexed`, until a call fails. An element
 * that several iterations read may come more than once. */
yk_status yk_read_indices(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                          yk_index_visitor visit, void *context);

/* How many the whole index arrays have. */
int64_t yk_index_elements(const yk_loop *loop, const yk_operand *indexed);

/* Marks the rows that those elements name. */
void yk_mark_named_rows(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                        yk_row_marks *marks);

/* For messages: an element of a run, such as "edge[12, 1]". */
yk_title yk_index_name(const yk_index_run *run, int64_t at);

/* Converts `count` integers. */
void yk_load_indices(yk_type type, const void *from, int64_t count, int64_t *to);

YK_END_DECLS

#endif
