#include "plan/memory/listed_rows.h"

#include "base/status.h"
#include "plan/index/row_set.h"
#include "region/set.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_COPY_BYTES = 4 << 20, /* as a copy takes a buffer of its size on each side */
    MOST_FETCHED = 256
};

yk_named_rows yk_rows_of_operand(const yk_run *run, int operand)
{
    return (yk_named_rows){run->rows ? run->rows[operand] : NULL,
                           run->loop->operands[operand].access.origin[0],
                           run->returned >> operand & 1};
}

/* NULL if there are several, as their rows may differ. */
static const yk_segment *only_segment_from(const yk_message *message, const yk_requirement *source)
{
    const yk_segment *only = NULL;
    for (size_t index = 0; index < message->count; index++) {
        const yk_segment *each = &message->segments[index];
        if (each->from.data != source->array->host.data ||
            !yk_box_equal(&each->from.box, &source->box))
            continue;
        if (only)
            return NULL;
        only = each;
    }
    return only;
}

/* A receive takes its whole box. With returns it would hold on to an allocation until its message
 * came, and the peer might be waiting for a run that needs the room. */
yk_named_rows yk_rows_of_requirement(const yk_command *command, const yk_requirement *requirement)
{
    if (command->kind == YK_COMMAND_RUN && command->run.rows)
        return yk_rows_of_operand(&command->run, requirement->operand);
    const bool sends = command->kind == YK_COMMAND_SEND || command->kind == YK_COMMAND_MOVE;
    const yk_segment *sent =
        sends && !requirement->writes ? only_segment_from(&command->message, requirement) : NULL;
    if (!sent || !sent->rows || sent->from.data == sent->to.data)
        return (yk_named_rows){NULL, 0, false};
    return (yk_named_rows){
        sent->rows, sent->rows->rows[sent->listed.begin] - sent->from.box.axis[0].begin, false};
}

yk_row_list yk_rows_in(const yk_named_rows *named, yk_box *box)
{
    yk_row_set *set = named->set;
    const int64_t origin = named->origin;
    yk_span *span = &box->axis[0];
    const yk_span listed =
        yk_row_set_find(set, (yk_span){span->begin + origin, span->end + origin});
    if (listed.begin == listed.end || yk_box_is_empty(box))
        return (yk_row_list){NULL, {0, 0}};
    *span = (yk_span){set->rows[listed.begin] - origin, set->rows[listed.end - 1] + 1 - origin};
    return (yk_row_list){set, listed};
}

/* Where rows go, and why. */
typedef struct route {
    const yk_row_request *request;
    yk_allocation *from, *to; /* NULL for the host */
    bool is_return;
} route;

/* Between two devices they pass through the host's memory, where no other chunk has these rows. */
static yk_status copy_list(const route *way, const yk_box *box, yk_row_list rows)
{
    yk_command *download = NULL, *upload = NULL;
    if (way->from)
        YK_TRY(yk_plan_row_copy(&way->request->copies, way->from, NULL, box, rows, way->is_return,
                                &download));
    if (way->to)
        YK_TRY(yk_plan_row_copy(&way->request->copies, NULL, way->to, box, rows, way->is_return,
                                &upload));
    return download && upload ? yk_await_copy(upload, &download->copy) : YK_OK;
}

static yk_status copy_rows(const route *way, yk_box box)
{
    const yk_row_list rows = yk_rows_in(&way->request->rows, &box);
    if (!rows.set)
        return YK_OK;
    const int64_t count = yk_span_length(rows.listed),
                  bytes = yk_row_list_elements(&rows, &box) *
                          yk_type_size(way->request->copies.array->info.type);
    if (count == 1 || (bytes <= MOST_COPY_BYTES && yk_span_length(box.axis[0]) <= YK_LONGEST_LIST))
        return copy_list(way, &box, rows);
    const int64_t *first = &rows.set->rows[rows.listed.begin];
    yk_box rest = box;
    rest.axis[0].begin = box.axis[0].end = box.axis[0].begin + first[count / 2] - *first;
    YK_TRY(copy_rows(way, box));
    return copy_rows(way, rest);
}

/* `side` is the route's end that `holder` is. */
static yk_status copy_with_holder(route *way, yk_allocation **side, int holder, const yk_box *part)
{
    *side = NULL;
    if (holder == YK_HOST)
        return copy_rows(way, *part);
    YK_EACH(yk_allocation *const, each, way->request->copies.array->allocations)
        if ((*each)->memory == holder && yk_box_overlaps(&(*each)->view.box, part)) {
            *side = *each;
            YK_TRY(copy_rows(way, yk_box_intersection(&(*each)->view.box, part)));
        }
    return YK_OK;
}

/* ---- Fetching ---- */

void yk_forget_fetched_rows(yk_array *array, uint32_t memories, const yk_box *box)
{
    for (size_t index = array->fetched.count; index-- > 0;) {
        const yk_fetched_rows *old = &array->fetched.items[index];
        if (memories & yk_memory_bit(old->memory) && yk_box_overlaps(&old->box, box))
            YK_REMOVE(array->fetched, index);
    }
}

/* Other sets count too, or a shifting split would send a constant array's rows for ever. */
static bool is_worth_all(const yk_array *array, int memory, const yk_box *box, int64_t elements)
{
    double sent = (double)elements;
    YK_EACH(const yk_fetched_rows, old, array->fetched) {
        const yk_box both = yk_box_intersection(&old->box, box);
        if (old->memory == memory)
            sent += old->fill * (double)yk_box_volume(&both);
    }
    return yk_fills_most(sent, (double)yk_box_volume(box));
}

static yk_status download_rows(const yk_row_request *request, const yk_box *box)
{
    route way = {.request = request};
    yk_boxes parts = {0};
    yk_status status = YK_OK;
    for (int holder = YK_HOST + 1;
         status == YK_OK && holder < yk_memory_count(request->copies.memories->machine); holder++) {
        const uint32_t bit = yk_memory_bit(holder);
        status = yk_region_map_find(&request->copies.array->holders, box, bit, bit - 1, &parts);
        for (size_t part = 0; status == YK_OK && part < parts.count; part++)
            status = copy_with_holder(&way, &way.from, holder, &parts.items[part]);
    }
    free(parts.items);
    return status;
}

/* Other chunks may be writing between the rows that a run is to write, so those come one by one,
 * and are not remembered. */
static yk_status fetch_part(const yk_row_request *request, yk_allocation *target, yk_box part)
{
    yk_array *array = request->copies.array;
    const int memory = target ? target->memory : YK_HOST;
    const bool only_reads = !request->rows.are_written;
    const yk_row_list rows = yk_rows_in(&request->rows, &part);
    if (!rows.set)
        return YK_OK;
    const int64_t elements = yk_row_list_elements(&rows, &part);
    if (only_reads && is_worth_all(array, memory, &part, elements))
        return yk_plan_fetch(&request->copies, target, &part);
    YK_TRY(target ? yk_plan_fetch_rows(request, NULL, &part) : download_rows(request, &part));
    if (target)
        YK_TRY(copy_rows(&(route){.request = request, .to = target}, part));
    if (!only_reads)
        return YK_OK;
    if (array->fetched.count == MOST_FETCHED)
        memmove(array->fetched.items, array->fetched.items + 1,
                --array->fetched.count * sizeof *array->fetched.items);
    const yk_fetched_rows fetched = {rows.set->number, memory,
                                     (double)elements / (double)yk_box_volume(&part), part};
    return YK_PUSH(array->fetched, fetched);
}

static bool is_of(const yk_fetched_rows *fetched, const yk_row_set *set, int memory)
{
    return fetched->set == set->number && fetched->memory == memory;
}

yk_status yk_plan_fetch_rows(const yk_row_request *request, yk_allocation *target,
                             const yk_box *box)
{
    const yk_array *array = request->copies.array;
    const int memory = target ? target->memory : YK_HOST;
    yk_boxes parts = {0};
    yk_status status = yk_region_map_find(&array->holders, box, 0, yk_memory_bit(memory), &parts);
    YK_EACH(const yk_fetched_rows, old, array->fetched)
        if (status == YK_OK && is_of(old, request->rows.set, memory))
            status = yk_set_remove(&parts, &old->box);
    for (size_t part = 0; status == YK_OK && part < parts.count; part++)
        status = fetch_part(request, target, parts.items[part]);
    free(parts.items);
    return status;
}

int64_t yk_count_missing(const yk_array *array, const yk_named_rows *named, const yk_box *box,
                         uint32_t holders, int memory)
{
    if (!named->set)
        return yk_region_map_volume(&array->holders, box, holders, yk_memory_bit(memory));
    int64_t elements = 0;
    YK_EACH(const yk_region, region, array->holders) {
        if ((region->bits & holders) != holders || region->bits & yk_memory_bit(memory))
            continue;
        yk_box part = yk_box_intersection(&region->box, box);
        const yk_row_list rows = yk_rows_in(named, &part);
        bool is_missing = rows.set != NULL;
        YK_EACH(const yk_fetched_rows, old, array->fetched)
            is_missing =
                is_missing && !(is_of(old, rows.set, memory) && yk_box_contains(&old->box, &part));
        elements += is_missing ? yk_row_list_elements(&rows, &part) : 0;
    }
    return elements;
}

/* ---- Returning ---- */

static yk_status return_to(const yk_row_request *request, yk_allocation *source, int holder,
                           uint32_t passed_over, const yk_box *box)
{
    route way = {.request = request, .from = source, .is_return = true};
    yk_boxes parts = {0};
    yk_status status = yk_region_map_find(&request->copies.array->holders, box,
                                          yk_memory_bit(holder), passed_over, &parts);
    YK_EACH(yk_box, part, parts) {
        if (status != YK_OK || !yk_rows_in(&request->rows, part).set)
            continue;
        status = yk_array_mark_written(request->copies.array, holder, part);
        if (status == YK_OK && holder != (source ? source->memory : YK_HOST))
            status = copy_with_holder(&way, &way.to, holder, part);
    }
    free(parts.items);
    return status;
}

/* The returns use the holder's allocation from now on, so it is not evicted over the run's rows. */
yk_status yk_plan_returns(const yk_row_request *request, yk_allocation *source, const yk_box *box)
{
    const int own = source ? source->memory : YK_HOST;
    YK_TRY(return_to(request, source, own, 0, box));
    for (int holder = YK_HOST; holder < yk_memory_count(request->copies.memories->machine);
         holder++)
        if (holder != own)
            YK_TRY(return_to(request, source, holder,
                             yk_memory_bit(own) | (yk_memory_bit(holder) - 1), box));
    return YK_OK;
}
