#include "backend/cpu/segment.h"

#include "backend/cpu/host_memory.h"
#include "plan/index/row_set.h"
#include "region/points.h"

#include <string.h>

typedef enum operation {
    COPY,
    MERGE,
    RESET,
    XOR
} operation;

static operation operation_of(const yk_segment *segment)
{
    if (segment->reduction)
        return segment->is_reset ? RESET : MERGE;
    return segment->is_xor ? XOR : COPY;
}

/* The box of its elements in a message. */
static yk_box packed_box(const yk_segment *segment, const yk_view *view)
{
    yk_box box = view->box;
    if (segment->rows)
        box.axis[0].end = box.axis[0].begin + yk_span_length(segment->listed);
    return box;
}

int64_t yk_segment_bytes(const yk_segment *segment, const yk_view *view)
{
    const yk_box box = packed_box(segment, view);
    return yk_box_volume(&box) * segment->element_size;
}

bool yk_segment_is_plain(const yk_segment *segment, const yk_view *view)
{
    return operation_of(segment) == COPY && !segment->rows && yk_view_is_contiguous(view);
}

/* ---- Line by line. A line is some elements along the last axis. ---- */

/* One line in each row. `rows` is NULL if the rows follow each other. */
typedef struct lines {
    char *first;
    int64_t step;
    const int64_t *rows;
} lines;

static inline char *line_at(lines all, int64_t number)
{
    return all.first + (all.rows ? all.rows[number] - all.rows[0] : number) * all.step;
}

static inline void copy_lines(lines to, lines from, int64_t count, size_t bytes)
{
    for (int64_t number = 0; number < count; number++)
        memcpy(line_at(to, number), line_at(from, number), bytes);
}

static void flip_bits(char *restrict to, const char *restrict from, size_t bytes)
{
    size_t at = 0;
    for (uint64_t word = 0, flips = 0; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, to + at, sizeof word);
        memcpy(&flips, from + at, sizeof word);
        word ^= flips;
        memcpy(to + at, &word, sizeof word);
    }
    for (; at < bytes; at++)
        to[at] = (char)(to[at] ^ from[at]);
}

static void update_lines(const yk_segment *segment, operation what, lines to, lines from,
                         int64_t count, int64_t length)
{
    const size_t bytes = (size_t)(length * segment->element_size);
    /* A fixed size spares a call for each element. */
    if (what == COPY && bytes == sizeof(uint32_t))
        copy_lines(to, from, count, sizeof(uint32_t));
    else if (what == COPY && bytes == sizeof(uint64_t))
        copy_lines(to, from, count, sizeof(uint64_t));
    else if (what == COPY)
        copy_lines(to, from, count, bytes);
    for (int64_t number = 0; what != COPY && number < count; number++)
        if (what == MERGE)
            segment->reduction->reduction->merge(line_at(to, number), line_at(from, number),
                                                 length);
        else if (what == RESET)
            segment->reduction->reduction->fill(line_at(to, number), length);
        else
            flip_bits(line_at(to, number), line_at(from, number), bytes);
}

/* `start` counts from the view's first corner. */
static lines lines_of(const yk_segment *segment, const yk_view *view, const yk_point *start)
{
    const bool is_packed = view != &segment->from && view != &segment->to;
    int64_t position = yk_view_position(view, &view->box);
    for (int axis = 1; axis < view->box.rank; axis++)
        position += start->at[axis] * view->stride[axis];
    return (lines){(char *)view->data + position * segment->element_size,
                   view->stride[0] * segment->element_size,
                   segment->rows && !is_packed ? segment->rows->rows + segment->listed.begin
                                               : NULL};
}

/* Each view is the segment's own, or else packed. */
static void update(const yk_segment *segment, operation what, const yk_view *to,
                   const yk_view *from)
{
    if (what == COPY && !segment->rows) {
        yk_host_copy(to, from, segment->element_size);
        return;
    }
    const yk_box box = packed_box(segment, to);
    const int last = box.rank - 1;
    const int64_t count = last > 0 || segment->rows ? yk_span_length(box.axis[0]) : 1,
                  length = last > 0 || !segment->rows ? yk_span_length(box.axis[last]) : 1;
    yk_box starts = {.rank = box.rank};
    for (int axis = 0; axis <= last; axis++)
        starts.axis[axis].end = axis > 0 && axis < last ? yk_span_length(box.axis[axis]) : 1;
    /* In the submitter's rounding mode, so that every rank gets the same bits. */
    const yk_fp_mode own = yk_fp_mode_get();
    yk_fp_mode_set(segment->fp_mode);
    YK_EACH_POINT(start, &starts)
        update_lines(segment, what, lines_of(segment, to, &start), lines_of(segment, from, &start),
                     count, length);
    yk_fp_mode_set(own);
}

void yk_segment_pack(const yk_segment *segment, void *buffer)
{
    const yk_box box = packed_box(segment, &segment->from);
    const yk_view packed = yk_view_dense(buffer, &box);
    update(segment, COPY, &packed, &segment->from);
}

void yk_segment_unpack(const yk_segment *segment, void *buffer, bool peer_goes_first)
{
    const yk_box box = packed_box(segment, &segment->to);
    const yk_view packed = yk_view_dense(buffer, &box);
    const bool merges_in_buffer = segment->reduction && peer_goes_first;
    if (merges_in_buffer)
        update(segment, MERGE, &packed, &segment->to);
    update(segment, merges_in_buffer ? COPY : operation_of(segment), &segment->to, &packed);
}

void yk_segment_move(const yk_segment *segment)
{
    update(segment, operation_of(segment), &segment->to,
           segment->is_reset ? &segment->to : &segment->from);
}
