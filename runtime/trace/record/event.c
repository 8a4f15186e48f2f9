#include "trace/record/event.h"

#include <string.h>

static size_t size_of_text(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static size_t packed_size(const yk_event *event)
{
    const size_t texts = size_of_text(event->kernel) + size_of_text(event->name);
    return sizeof *event + ((size_t)event->after_count + event->depends_count) * sizeof(uint64_t) +
           event->access_count * sizeof(yk_access_record) + (texts + 7) / 8 * 8;
}

static char *put(char *place, const void *data, size_t size)
{
    return size > 0 ? (char *)memcpy(place, data, size) + size : place;
}

/* In a record, a text's pointer tells only whether it is there. */
static void pack(const yk_event *event, yk_frame frame, char *record)
{
    char *place = put(record, event, sizeof *event);
    place = put(place, event->after, event->after_count * sizeof(uint64_t));
    place = put(place, event->depends, event->depends_count * sizeof(uint64_t));
    place = put(place, event->accesses, event->access_count * sizeof(yk_access_record));
    place = put(place, event->kernel, size_of_text(event->kernel));
    place = put(place, event->name, size_of_text(event->name));
    memset(place, 0, (size_t)(record + frame.size - place));
    memcpy(record, &frame, sizeof frame);
}

/* A box's padding and its unused axes may hold anything, which must not reach a file. */
static void tidy_box(yk_box *box)
{
    const yk_box given = *box;
    memset(box, 0, sizeof *box);
    box->rank = given.rank;
    for (int axis = 0; axis < given.rank; axis++)
        box->axis[axis] = given.axis[axis];
}

static void tidy(yk_event *record)
{
    tidy_box(&record->range.box);
    for (int axis = record->range.box.rank; axis < YK_MAX_LOOP_AXES; axis++)
        record->range.step[axis] = 0;
    yk_access_record *accesses = (yk_access_record *)((uint64_t *)(record + 1) +
                                                      record->after_count + record->depends_count);
    for (yk_access_record *touch = accesses; touch < accesses + record->access_count; touch++) {
        char *padding = (char *)(&touch->kind + 1);
        memset(padding, 0, (size_t)((char *)&touch->box - padding));
        tidy_box(&touch->box);
    }
}

yk_status yk_event_append(const yk_event *event, yk_spill_file *spill)
{
    const yk_frame frame = {.size = packed_size(event)};
    void *record = NULL;
    YK_TRY(yk_spill_file_claim(spill, frame.size, &record));
    pack(event, frame, record);
    tidy(record);
    return YK_OK;
}

yk_status yk_event_sort(const yk_event *event, yk_sorter *sorter, uint64_t key, uint64_t next_key)
{
    const yk_frame frame = {packed_size(event), {key, next_key}};
    void *record = NULL;
    YK_TRY(yk_sorter_claim(sorter, frame.size, &record));
    pack(event, frame, record);
    return YK_OK;
}

yk_event yk_event_unpack(const yk_frame *record)
{
    yk_event event = *(const yk_event *)record;
    event.after = (const uint64_t *)((const yk_event *)record + 1);
    event.depends = event.after + event.after_count;
    event.accesses = (const yk_access_record *)(event.depends + event.depends_count);
    const char *texts = (const char *)(event.accesses + event.access_count);
    event.kernel = event.kernel ? texts : NULL;
    event.name = event.name ? texts + size_of_text(event.kernel) : NULL;
    return event;
}
