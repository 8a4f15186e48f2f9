/* What the index arrays of an access name, for one range. The arrays are read once for each version
 * of their values, as in an inspector and executor. Until then the access is the whole array. */
#ifndef YOKE_PLAN_INDEX_INSPECTION_H
#define YOKE_PLAN_INDEX_INSPECTION_H

#include "plan/index/row_set.h"
#include "plan/loop.h"

YK_BEGIN_DECLS

/* Gives the operand an earlier inspection that still holds, if there is one. */
bool yk_inspection_find(const yk_loop *loop, yk_operand *indexed);

/* Otherwise the index arrays are read, which the host must have. The loop must have passed
 * yk_loop_check, and have iterations. */
yk_status yk_inspection_begin(const yk_loop *loop, const yk_operand *indexed,
                              yk_inspection **inspection);
/* Reads what no other thread has taken on, and returns whether all has been read. Any thread that
 * holds a reference may call it at any time, unless an index has an access function. */
bool yk_inspection_read(yk_inspection *inspection);
/* Once all has been read: narrows the access to the span of rows that are named, and takes over the
 * reference. If `is_strict`, it fails for an index outside the array, and for a row that two
 * iterations would write. */
yk_status yk_inspection_end(yk_inspection *inspection, yk_operand *indexed, bool is_strict);

/* Exactly the rows that a part of an inspected loop names. Call it while the loop is submitted or
 * planned. The caller releases the set. Calls with the same range usually give the same set. */
yk_status yk_indexed_rows(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                          yk_row_set **rows);

/* The range for that call, if a few more rows do no harm. It takes in a range of about the same
 * place and size that has been asked for, so a split that wavers settles on one set. */
yk_range yk_indexed_range_around(const yk_operand *indexed, const yk_range *range);

/* Frees the sets that it has kept for those calls, as a signature may hold it for long. */
void yk_inspection_forget_rows(yk_inspection *inspection);

/* Both accept NULL. */
yk_inspection *yk_inspection_retain(yk_inspection *inspection);
void yk_inspection_release(yk_inspection *inspection);

YK_END_DECLS

#endif
