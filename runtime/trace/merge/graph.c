#include "trace/merge/graph.h"

#include "base/status.h"
#include "trace/merge/areas.h"

#include <stdlib.h>
#include <string.h>

typedef struct array_uses {
    uint64_t number;
    yk_areas written; /* the latest writers of each element */
    yk_areas read;    /* the readers since those writes */
} array_uses;

typedef struct pending_use {
    yk_access_record access;
    yk_area_user user;
} pending_use;

struct yk_graph {
    size_t most_bytes, bytes;
    YK_VECTOR(array_uses) arrays; /* by number */
    uint64_t submission, horizon; /* submissions before the horizon are forgotten */
    /* A submission's chunks are independent, so their uses count only once the submission is
     * over. */
    YK_VECTOR(pending_use) pending;
    yk_user_ids found;
};

yk_graph *yk_graph_create(size_t most_bytes)
{
    yk_graph *graph = calloc(1, sizeof *graph);
    if (graph)
        graph->most_bytes = most_bytes;
    return graph;
}

static size_t bytes_of(const array_uses *array)
{
    return array->written.bytes + array->read.bytes;
}

/* ---- Forgetting ---- */

static void forget_before(yk_graph *graph, uint64_t horizon)
{
    size_t kept = 0;
    graph->horizon = horizon;
    graph->bytes = 0;
    YK_EACH(array_uses, array, graph->arrays) {
        yk_areas_forget_before(&array->written, horizon);
        yk_areas_forget_before(&array->read, horizon);
        graph->bytes += bytes_of(array);
        if (bytes_of(array) > 0)
            graph->arrays.items[kept++] = *array;
    }
    graph->arrays.count = kept;
}

void yk_graph_destroy(yk_graph *graph)
{
    if (!graph)
        return;
    forget_before(graph, UINT64_MAX);
    free(graph->arrays.items);
    free(graph->pending.items);
    free(graph->found.items);
    free(graph);
}

/* ---- Searching ---- */

static yk_status find_array(yk_graph *graph, uint64_t number, array_uses **array)
{
    size_t low = 0, high = graph->arrays.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (graph->arrays.items[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    YK_TRY(YK_RESERVE(graph->arrays, graph->arrays.count + 1));
    *array = &graph->arrays.items[low];
    if (low == graph->arrays.count || (*array)->number != number) {
        memmove(*array + 1, *array, (graph->arrays.count++ - low) * sizeof **array);
        **array = (array_uses){.number = number};
    }
    return YK_OK;
}

/* ---- Remembering ---- */

/* A reduction's chunks do not wait for the target's readers, so those readers must stay known. */
static yk_status supersede(array_uses *array, const pending_use *use)
{
    const yk_access_record *access = &use->access;
    if (access->kind == YK_RECORD_WRITE || access->kind == YK_RECORD_REDUCE)
        YK_TRY(yk_areas_cut_out(&array->written, &access->box));
    return access->kind == YK_RECORD_WRITE ? yk_areas_cut_out(&array->read, &access->box) : YK_OK;
}

static yk_status remember(array_uses *array, const pending_use *use)
{
    return yk_areas_add(use->access.kind == YK_RECORD_READ ? &array->read : &array->written,
                        &use->access.box, use->user);
}

static yk_status apply_pending(yk_graph *graph,
                               yk_status (*apply)(array_uses *, const pending_use *))
{
    YK_EACH(const pending_use, use, graph->pending) {
        array_uses *array = NULL;
        YK_TRY(find_array(graph, use->access.array, &array));
        graph->bytes -= bytes_of(array);
        YK_TRY(apply(array, use));
        graph->bytes += bytes_of(array);
    }
    return YK_OK;
}

static yk_status end_submission(yk_graph *graph)
{
    YK_TRY(apply_pending(graph, supersede));
    YK_TRY(apply_pending(graph, remember));
    graph->pending.count = 0;
    while (graph->bytes > graph->most_bytes && graph->horizon < graph->submission)
        forget_before(graph, graph->horizon + (graph->submission - graph->horizon + 3) / 4);
    return YK_OK;
}

/* ---- Adding a kernel ---- */

static int compare_ids(const void *one, const void *other)
{
    const uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

/* Returns how many ids are left. */
static size_t drop_repeats(uint64_t *ids, size_t count)
{
    if (count < 2)
        return count;
    qsort(ids, count, sizeof *ids, compare_ids);
    size_t kept = 1;
    for (size_t index = 1; index < count; index++)
        if (ids[index] != ids[kept - 1])
            ids[kept++] = ids[index];
    return kept;
}

yk_status yk_graph_add(yk_graph *graph, yk_event *kernel)
{
    if (kernel->submission != graph->submission)
        YK_TRY(end_submission(graph));
    graph->submission = kernel->submission;
    graph->found.count = 0;
    for (uint32_t index = 0; index < kernel->access_count; index++) {
        const yk_access_record *access = &kernel->accesses[index];
        array_uses *array = NULL;
        YK_TRY(find_array(graph, access->array, &array));
        if (access->kind == YK_RECORD_READ || access->kind == YK_RECORD_WRITE)
            YK_TRY(yk_areas_find(&array->written, &access->box, &graph->found));
        if (access->kind == YK_RECORD_WRITE)
            YK_TRY(yk_areas_find(&array->read, &access->box, &graph->found));
        YK_TRY(YK_PUSH(graph->pending, ((pending_use){*access, {kernel->id, kernel->submission}})));
    }
    kernel->depends = graph->found.items;
    kernel->depends_count = (uint32_t)drop_repeats(graph->found.items, graph->found.count);
    return YK_OK;
}
