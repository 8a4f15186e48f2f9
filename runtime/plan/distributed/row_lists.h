/* The rows that this rank names through an index, and those of its own that each other rank names:
 * the import and export lists of an inspector and executor. The first index array keeps them, and
 * every rank makes and drops them at the same calls. */
#ifndef YOKE_PLAN_DISTRIBUTED_ROW_LISTS_H
#define YOKE_PLAN_DISTRIBUTED_ROW_LISTS_H

#include "plan/distributed/division.h"
#include "plan/index/row_set.h"

YK_BEGIN_DECLS

struct yk_row_lists {
    uint64_t key;        /* of all that they depend on, but for the indices' values */
    uint64_t versions;   /* a hash of those of the index arrays, when the lists were last right */
    uint64_t version;    /* the first index array's, at that time */
    uint64_t generation; /* the same on every rank; changes when any rank's lists do; 0 at first */
    double coverage;     /* the part of the index arrays that the ranks read to make them */
    bool are_distinct;   /* it is known that no two iterations name one row */
    int rank_count;
    yk_row_set *named;     /* NULL stands for no rows */
    yk_row_set *exports[]; /* by rank; likewise */
};

yk_status yk_row_lists_create(int rank_count, yk_row_lists **lists);
/* Accepts NULL. */
void yk_row_lists_destroy(yk_row_lists *lists);

/* Frees old lists if there are many. Call it before a submission looks for any. */
void yk_row_lists_tidy(const yk_loop *loop, const yk_operand *indexed);
/* Frees all that the operand's first index array keeps. */
void yk_row_lists_drop(const yk_loop *loop, const yk_operand *indexed);
/* Finds or makes the lists for an operand of the divided loop. Unless `are_current`, the caller
 * must bring them up to date. `calls` identifies the submission. */
yk_status yk_row_lists_find(const yk_division *division, const yk_operand *indexed, uint64_t calls,
                            yk_row_lists **lists, bool *are_current);

/* A list travels as the gaps between its rows, seven bits to a byte. */
typedef YK_VECTOR(uint8_t) yk_bytes;
/* Appends the rows of which `owner` has some part. */
yk_status yk_rows_encode(const yk_row_set *rows, const yk_distributed_array *distributed, int owner,
                         yk_bytes *code);
yk_status yk_rows_decode(const uint8_t *code, int64_t length, yk_row_set **rows);

/* Gives one of this rank's rows that two ranks name, or -1. */
yk_status yk_row_lists_find_repeat(const yk_row_lists *lists, int64_t *row);

YK_END_DECLS

#endif
