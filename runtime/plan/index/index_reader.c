#include "plan/index/index_reader.h"

#include "region/periodic.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_RUN = 512
};

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signed-char-misuse): T is a type of integers */
#define LOAD(T, count)                       \
    for (int64_t at = 0; at < (count); at++) \
    to[at] = (int64_t)((const T *)from)[at]

void yk_load_indices(yk_type type, const void *from, int64_t count, int64_t *to)
{
    if (type == YK_I32 && count == LONGEST_RUN) /* a constant length vectorises from -O2 */
        LOAD(int32_t, LONGEST_RUN);
    else if (type == YK_I32)
        LOAD(int32_t, count);
    else if (type == YK_U32)
        LOAD(uint32_t, count);
    else if (type == YK_I16)
        LOAD(int16_t, count);
    else if (type == YK_U16)
        LOAD(uint16_t, count);
    else if (type == YK_I8)
        LOAD(int8_t, count);
    else if (type == YK_U8)
        LOAD(uint8_t, count);
    else
        LOAD(int64_t, count);
}
/* NOLINTEND(bugprone-macro-parentheses,bugprone-signed-char-misuse) */

yk_title yk_index_name(const yk_index_run *run, int64_t at)
{
    const yk_view *host = &run->index->array->host;
    int64_t rest = run->position + at - host->offset;
    yk_title name;
    int length = snprintf(name.text, sizeof name.text, "%.64s", run->index->param->name);
    for (int axis = 0; axis < host->box.rank; rest %= host->stride[axis++])
        length += snprintf(name.text + length, sizeof name.text - (size_t)length, "%s%" PRId64 "%s",
                           axis == 0 ? "[" : ", ",
                           rest / host->stride[axis] + run->index->access.origin[axis],
                           axis + 1 == host->box.rank ? "]" : "");
    return name;
}

/* Rows that follow each other in memory count as one long row. */
static int64_t join_rows(const yk_view *host, yk_box *starts)
{
    int64_t length = 1;
    for (int axis = starts->rank - 1; axis >= 0 && host->stride[axis] == length; axis--) {
        length *= yk_span_length(starts->axis[axis]);
        starts->axis[axis].end = starts->axis[axis].begin + 1;
    }
    return length;
}

static yk_status read_box(const yk_operand *index, const yk_box *box, yk_index_visitor visit,
                          void *context)
{
    const yk_view *host = &index->array->host;
    const int64_t size = yk_type_size(index->param->type);
    int64_t values[LONGEST_RUN];
    yk_box starts = *box;
    const int64_t length = join_rows(host, &starts);
    YK_EACH_POINT(start, &starts) {
        const yk_box corner = yk_box_of_point(&start, box->rank);
        const int64_t first = yk_view_position(host, &corner);
        for (int64_t done = 0; done < length; done += LONGEST_RUN) {
            const yk_index_run run = {index, first + done, yk_min(LONGEST_RUN, length - done),
                                      values};
            yk_load_indices(index->param->type, (const char *)host->data + run.position * size,
                            run.count, values);
            YK_TRY(visit(&run, context));
        }
    }
    return YK_OK;
}

static yk_status read_boxes(const yk_operand *index, const yk_range *range, yk_index_visitor visit,
                            void *context)
{
    const yk_reads reads = yk_operand_reads(index, range);
    for (const yk_box *box = reads.boxes; box < reads.boxes + reads.count; box++) {
        if (yk_box_contains(&index->array->host.box, box)) {
            YK_TRY(read_box(index, box, visit, context));
            continue;
        }
        for (yk_periodic_part period = yk_periodic_parts_of(box, &index->array->info.shape);
             yk_periodic_part_next(&period);)
            YK_TRY(read_box(index, &period.source, visit, context));
    }
    return YK_OK;
}

static bool has_gaps(const yk_operand *index, const yk_range *range)
{
    return index->row_starts ? range->step[0] > 1 : !yk_access_is_dense(&index->access, range);
}

yk_status yk_read_indices(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                          yk_index_visitor visit, void *context)
{
    const yk_box numbers = yk_range_numbers(range);
    YK_EACH_INDEX(index, loop, indexed) {
        if (!has_gaps(index, range)) {
            YK_TRY(read_boxes(index, range, visit, context));
            continue;
        }
        YK_EACH_POINT(number, &numbers) {
            const yk_box one = yk_box_of_point(&number, numbers.rank);
            const yk_range iteration = yk_range_part(range, &one);
            YK_TRY(read_boxes(index, &iteration, visit, context));
        }
    }
    return YK_OK;
}

static yk_status mark_rows(const yk_index_run *run, void *context)
{
    const yk_row_marks marks = *(const yk_row_marks *)context;
    for (const int64_t *row = run->values, *end = row + run->count; row < end; row++)
        yk_row_marks_set(&marks, *row);
    return YK_OK;
}

void yk_mark_named_rows(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                        yk_row_marks *marks)
{
    yk_read_indices(loop, indexed, range, mark_rows, marks);
}

int64_t yk_index_elements(const yk_loop *loop, const yk_operand *indexed)
{
    int64_t elements = 0;
    YK_EACH_INDEX(index, loop, indexed) {
        const yk_box whole = yk_box_of_shape(&index->array->info.shape);
        elements += yk_box_volume(&whole);
    }
    return elements;
}
