#include "trace/merge/sorter.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>

/* Each run that is being merged needs a read buffer. */
enum {
    MOST_RUNS_AT_ONCE = 32
};

void yk_sorter_clear(yk_sorter *sorter)
{
    yk_spill_file_clear(&sorter->spill);
    free(sorter->unsorted.items);
    free(sorter->runs.items);
    *sorter = (yk_sorter){.memory = sorter->memory, .spill = sorter->spill};
}

static int compare_keys(const yk_frame *a, const yk_frame *b)
{
    const int word = a->key[0] == b->key[0];
    return (a->key[word] > b->key[word]) - (a->key[word] < b->key[word]);
}

static int compare_records(const void *one, const void *other)
{
    const yk_frame *a = *(const yk_frame *const *)one, *b = *(const yk_frame *const *)other;
    const int order = compare_keys(a, b);
    return order != 0 ? order : (a > b) - (a < b);
}

static yk_status append(void *spill, const yk_frame *record)
{
    void *place = NULL;
    YK_TRY(yk_spill_file_claim(spill, record->size, &place));
    memcpy(place, record, record->size);
    return YK_OK;
}

static yk_status visit_unsorted(const yk_sorter *sorter, yk_record_visitor visit, void *context)
{
    YK_VECTOR(const yk_frame *) order = {0};
    yk_status status = YK_OK;
    for (size_t at = 0; status == YK_OK && at < sorter->unsorted.count;) {
        const yk_frame *record = (const yk_frame *)(sorter->unsorted.items + at);
        status = YK_PUSH(order, record);
        at += record->size;
    }
    if (order.count > 1)
        qsort(order.items, order.count, sizeof(const yk_frame *), compare_records);
    for (size_t index = 0; status == YK_OK && index < order.count; index++)
        status = visit(context, order.items[index]);
    free(order.items);
    return status;
}

static yk_status end_run(yk_sorter *sorter)
{
    const int64_t begin = (int64_t)yk_spill_file_size(&sorter->spill);
    if (sorter->unsorted.count == 0)
        return YK_OK;
    YK_TRY(visit_unsorted(sorter, append, &sorter->spill));
    YK_TRY(YK_PUSH(sorter->runs, ((yk_span){begin, (int64_t)yk_spill_file_size(&sorter->spill)})));
    sorter->unsorted.count = 0;
    return YK_OK;
}

yk_status yk_sorter_claim(yk_sorter *sorter, size_t size, void **place)
{
    if (sorter->unsorted.count + size > sorter->memory)
        YK_TRY(end_run(sorter));
    YK_TRY(YK_RESERVE(sorter->unsorted, size > sorter->memory ? size : sorter->memory));
    *place = sorter->unsorted.items + sorter->unsorted.count;
    sorter->unsorted.count += size;
    return YK_OK;
}

static bool goes_before(const yk_frame *const *heads, size_t run, size_t other)
{
    if (!heads[run] || !heads[other])
        return heads[run] != NULL;
    const int order = compare_keys(heads[run], heads[other]);
    return order != 0 ? order < 0 : run < other;
}

/* Records come nearly in order, so one run usually stays first in the queue. */
static void requeue(const yk_frame *const *heads, size_t *queue, size_t count)
{
    const size_t run = queue[0];
    size_t place = 0;
    for (; place + 1 < count && goes_before(heads, queue[place + 1], run); place++)
        queue[place] = queue[place + 1];
    queue[place] = run;
}

static yk_status visit_least_first(yk_cursor *cursors, size_t count, yk_record_visitor visit,
                                   void *context)
{
    const yk_frame *heads[MOST_RUNS_AT_ONCE] = {0};
    size_t queue[MOST_RUNS_AT_ONCE] = {0}; /* the runs, by their heads */
    for (size_t run = count; run-- > 0;) {
        YK_TRY(yk_cursor_next(&cursors[run], &heads[run]));
        queue[run] = run;
        requeue(heads, queue + run, count - run);
    }
    while (heads[queue[0]]) {
        YK_TRY(visit(context, heads[queue[0]]));
        YK_TRY(yk_cursor_next(&cursors[queue[0]], &heads[queue[0]]));
        requeue(heads, queue, count);
    }
    return YK_OK;
}

/* Merges as many runs as can be merged at once, starting with `first`. */
static yk_status merge(const yk_sorter *sorter, size_t first, yk_record_visitor visit,
                       void *context)
{
    yk_cursor cursors[MOST_RUNS_AT_ONCE];
    size_t count = 0;
    for (; count < MOST_RUNS_AT_ONCE && first + count < sorter->runs.count; count++) {
        const yk_span run = sorter->runs.items[first + count];
        cursors[count] = (yk_cursor){
            .spill = &sorter->spill, .offset = (uint64_t)run.begin, .end = (uint64_t)run.end};
    }
    const yk_status status = visit_least_first(cursors, count, visit, context);
    for (size_t run = 0; run < count; run++)
        free(cursors[run].window.items);
    return status;
}

/* The longer runs go to a new file, so that the old file's space is released. */
static yk_status lengthen_runs(yk_sorter *sorter)
{
    yk_sorter longer = {.memory = sorter->memory, .spill.folder = sorter->spill.folder};
    yk_status status = YK_OK;
    for (size_t first = 0; status == YK_OK && first < sorter->runs.count;
         first += MOST_RUNS_AT_ONCE) {
        const int64_t begin = (int64_t)yk_spill_file_size(&longer.spill);
        status = merge(sorter, first, append, &longer.spill);
        if (status == YK_OK)
            status = YK_PUSH(longer.runs,
                             ((yk_span){begin, (int64_t)yk_spill_file_size(&longer.spill)}));
    }
    yk_sorter_clear(status == YK_OK ? sorter : &longer);
    if (status == YK_OK)
        *sorter = longer;
    return status;
}

yk_status yk_sorter_visit(yk_sorter *sorter, yk_record_visitor visit, void *context)
{
    if (sorter->runs.count == 0)
        return visit_unsorted(sorter, visit, context);
    YK_TRY(end_run(sorter));
    while (sorter->runs.count > MOST_RUNS_AT_ONCE)
        YK_TRY(lengthen_runs(sorter));
    return merge(sorter, 0, visit, context);
}
