/* What the index arrays of an access name, for one range. The arrays are read once for each version
 * of their values, as in an inspector and executor. Until then the access is the whole array. */
#ifndef YOKE_PLAN_INDEX_INSPECTION_H
#define YOKE_PLAN_INDEX_INSPECTION_H

#include "plan/index/row_set.h"
#include "plan/loop.h"

YK_BEGIN_DECLS

/* Gives the operand an earlier inspection that still holds, if there is one. */
bool yk_inspection_find(const yk_loop *loop, yk_operand *indexed);

/* Reads the index arrays, which the host must have, and narrows the access to the span of rows that
 * they name. The loop must have passed yk_loop_check. It fails for an index outside the array, and
 * for a row that two iterations would write. Unless `is_strict`, it passes over both. */
yk_status yk_inspect(const yk_loop *loop, yk_operand *indexed, bool is_strict);

/* Exactly the rows that a part of an inspected loop names. Call it while the loop is submitted or
 * planned. The caller releases the set. Calls with the same range usually give the same set. */
yk_status yk_indexed_rows(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                          yk_row_set **rows);

/* Frees the sets that it has kept for that call, as a signature may hold it for long. */
void yk_inspection_forget_rows(yk_inspection *inspection);

/* Both accept NULL. */
yk_inspection *yk_inspection_retain(yk_inspection *inspection);
void yk_inspection_release(yk_inspection *inspection);

YK_END_DECLS

#endif
