/* An array as the planner knows it: its host memory, its users, and which memories hold each box's
 * newest values. */
#ifndef YOKE_PLAN_ARRAY_H
#define YOKE_PLAN_ARRAY_H

#include "base/address_ranges.h"
#include "model/array.h"
#include "plan/dependencies/uses.h"
#include "region/map.h"

YK_BEGIN_DECLS

typedef struct yk_history yk_history;
typedef struct yk_inspection yk_inspection;
typedef struct yk_distributed_array yk_distributed_array;

/* The latest write to an array, if a loop made it slice by slice. */
typedef struct yk_authorship {
    yk_history *history; /* or NULL */
    int axis;            /* of the array, along which the slices lay */
    uint64_t number;     /* of its first command */
    uint32_t memories;   /* a bit for each that most of it may be written in */
} yk_authorship;

/* What YOKE_CHECK needs to know of where an array's values came from. */
typedef struct yk_provenance {
    bool written;       /* anywhere, by anything */
    yk_boxes undefined; /* what failed or cancelled work was to write */
    char *first_read;   /* a description of a read from before anything was written, or NULL */
} yk_provenance;

/* A memory has the newest values of a set's rows in a box, though it does not hold the box. */
typedef struct yk_fetched_rows {
    uint64_t set; /* its number */
    int memory;
    double fill; /* their part of the box */
    yk_box box;
} yk_fetched_rows;

struct yk_array {
    /* Spans of the first axis around what the host lacks or is about to get, and around what any
     * device holds. Workers read them without a lock. */
    yk_span stale_rows, device_rows;
    uint32_t main_holders; /* likewise: of the largest box that a device holds */
    yk_array_info info;
    yk_view host;       /* of the whole array */
    void *host_memory;  /* what Yoke allocated for that, or NULL */
    int64_t spare_rows; /* for which that has room after the last */
    char name[64];
    /* The lock of yk_memories guards these four. `holders` has one bit per memory, over the
     * array's reach. Inside the array, every box has a holder. Past a periodic end, a bit means
     * that the device has an up-to-date periodic ghost there. */
    yk_region_map holders;
    YK_VECTOR(yk_allocation *) allocations;
    yk_command_list pending_copies;
    YK_VECTOR(yk_fetched_rows) fetched;
    yk_uses uses;
    yk_boxes acquired;
    yk_authorship author;
    /* Bytes left free before the first element of storage that Yoke allocates. Equal arrays that
     * start at the same place in a page fight over cache sets, which halves Himeno's speed. */
    int64_t stagger;
    bool known_sorted; /* checked as CSR row starts, and not written since */
    uint64_t version;  /* see yk_array_version; 0 from a write until that is called */
    YK_VECTOR(yk_inspection *) inspections; /* of that version, as an index */
    yk_provenance provenance;

    yk_runtime *runtime;
    uint64_t number; /* from 1; a rank's blocks are counted apart, when first in a signature */
    /* With several ranks, the user's array has this in place of elements; see distributed_array.h.
     */
    yk_distributed_array *distributed;
    size_t draft_slot;          /* from 1, while a cached plan is being made */
    size_t signatures;          /* how often those of the window name it */
    uint32_t changes;           /* to its description, each of which outdates those */
    size_t index;               /* among the runtime's arrays */
    yk_address_range addresses; /* of its host memory, on this rank */
    bool wrapped, persistent;
    bool borrowed;     /* wrapped, and used since it last went back to its owner */
    bool is_discarded; /* and not written since */
    bool used;         /* so its distribution is final */
};

/* An array whose newest values are all in `host`. */
yk_status yk_array_new(yk_type type, const yk_view *host, yk_array **array);
/* An array of zeros, which starts `stagger` bytes into a page if it is large. */
yk_status yk_array_allocate(yk_type type, const yk_shape *shape, int64_t stagger, yk_array **array);
/* No unfinished command may use it. */
void yk_array_free(yk_array *array);

yk_status yk_array_make_periodic(yk_array *array, int axis);

/* The size of a device's allocation for `box`, or INT64_MAX. */
int64_t yk_array_allocation_bytes(const yk_array *array, const yk_box *box);

static inline uint32_t yk_memory_bit(int memory)
{
    return (uint32_t)1 << memory;
}

/* A number for the values that the work submitted so far leaves in it. No other array has it. */
uint64_t yk_array_version(yk_array *array);
void yk_array_drop_inspections(yk_array *array);

/* Forgets what has been found out by reading its values. */
static inline void yk_array_note_change(yk_array *array)
{
    array->known_sorted = false;
    array->version = 0;
}

/* Notes that `box` gets new values, on any rank and in any memory. */
yk_status yk_array_note_write(yk_array *array, const yk_box *box);
/* Notes that `memory` alone holds the newest values of `box`, which is inside the array. */
yk_status yk_array_mark_written(yk_array *array, int memory, const yk_box *box);

/* Brings `stale_rows` and `device_rows` up to date with the holders and the pending copies. */
void yk_array_update_rows(yk_array *array);

/* False only if no device holds any of it. With work in flight, the answer may be out of date. */
static inline bool yk_array_is_on_devices(const yk_array *array)
{
    return array->device_rows.begin < array->device_rows.end;
}

static inline yk_place yk_array_host_place(const yk_array *array, const yk_box *box)
{
    yk_place place = {NULL, YK_HOST, array->host};
    place.view.box = *box;
    return place;
}

YK_END_DECLS

#endif
