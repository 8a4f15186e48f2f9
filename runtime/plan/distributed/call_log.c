#include "plan/distributed/call_log.h"

#include "base/status.h"
#include "model/type.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define THE_RULE                                                                          \
    "every rank must make the same calls in the same order, with the same grid, shapes, " \
    "ranges, accesses and values"

/* Use it within one expression. */
typedef struct phrase {
    char text[320];
} phrase;

size_t yk_call_log_bytes(const yk_call_log *log)
{
    return log->count < YK_KEPT_ENTRIES
               ? offsetof(yk_call_log, entries) + (log->count + 1) * sizeof *log->entries
               : sizeof *log;
}

/* ---- Words for an entry ---- */

static const char *call_of(const yk_log_entry *entry)
{
    static const char *const calls[] = {
        [YK_CALL_CREATE] = "the making of an array",
        [YK_CALL_DESCRIBE] = "a change to an array's distribution or settings",
        [YK_CALL_DESTROY] = "yk_array_destroy",
        [YK_CALL_SUBMIT] = "a submission",
        [YK_CALL_ACQUIRE] = "yk_array_acquire, yk_scalar_get or yk_scalar_set",
        [YK_CALL_ACQUIRE_OWNED] = "yk_array_acquire_owned",
        [YK_CALL_RELEASE] = "yk_array_release",
        [YK_CALL_GATHER] = "yk_array_gather",
        [YK_CALL_SCATTER] = "yk_array_scatter",
        [YK_CALL_WAIT_FOR_BOX] = "yk_wait_for_box",
        [YK_CALL_WAIT] = "a wait or yk_shutdown"};
    return calls[entry->kind <= YK_CALL_WAIT ? entry->kind : YK_CALL_SUBMIT];
}

static phrase array_of(const yk_log_entry *entry)
{
    phrase made;
    if (entry->array_name[0])
        snprintf(made.text, sizeof made.text, "array '%s'", entry->array_name);
    else
        snprintf(made.text, sizeof made.text, "the program's array number %" PRIu32, entry->array);
    return made;
}

static phrase own_call_of(const yk_log_entry *entry)
{
    phrase made;
    if (entry->kernel)
        snprintf(made.text, sizeof made.text, "a submission of kernel '%s'", entry->kernel);
    else if (entry->array)
        snprintf(made.text, sizeof made.text, "%s (%.100s)", call_of(entry), array_of(entry).text);
    else
        snprintf(made.text, sizeof made.text, "%s", call_of(entry));
    return made;
}

static uint64_t bits_of(const yk_value *value, int64_t size)
{
    if (size <= 2)
        return size == 1 ? value->u8 : value->u16;
    return size == 4 ? value->u32 : value->u64;
}

static phrase value_of(const yk_log_entry *entry)
{
    phrase made;
    yk_value value;
    if (yk_type_is_compound((yk_type)entry->type)) {
        snprintf(made.text, sizeof made.text, "bytes with the hash %016" PRIx64, entry->detail);
        return made;
    }
    memcpy(&value, &entry->detail, sizeof value);
    const int64_t size = yk_type_size((yk_type)entry->type);
    const uint64_t bits = bits_of(&value, size), sign = (uint64_t)1 << (8 * size - 1);
    if (entry->type == YK_F32)
        snprintf(made.text, sizeof made.text, "%.9g", (double)value.f32);
    else if (entry->type == YK_F64)
        snprintf(made.text, sizeof made.text, "%.17g", value.f64);
    else if (entry->type <= YK_I64)
        snprintf(made.text, sizeof made.text, "%" PRId64, (int64_t)((bits ^ sign) - sign));
    else
        snprintf(made.text, sizeof made.text, "%" PRIu64, bits);
    return made;
}

/* ---- Differences ---- */

static yk_status explain_wrapped_memory(const yk_log_entry *own, int rank, int peer)
{
    phrase use = {"a CSR access reads as its row starts"};
    if (own->kernel)
        snprintf(use.text, sizeof use.text, "kernel '%s' reads through parameter '%s'", own->kernel,
                 own->parameter);
    return YK_FAIL(YK_ERROR_RANKS,
                   "ranks %d and %d differ in the wrapped memory of %s, which %s; give all that "
                   "the access covers the same values on every rank, or use yk_array_scatter for "
                   "values that one rank has, or yk_array_wrap_local for a block on each rank",
                   rank, peer, array_of(own).text, use.text);
}

static yk_status explain_detail(const yk_log_entry *own, int rank, const yk_log_entry *theirs,
                                int peer)
{
    switch (own->kind) {
    case YK_CALL_VALUE:
        return YK_FAIL(
            YK_ERROR_RANKS,
            "parameter '%s' of kernel '%s' is %s on rank %d, but %s on rank %d; pass the "
            "same value on every rank, or put what differs in an array, with "
            "yk_array_acquire_owned or yk_array_scatter",
            own->parameter, own->kernel, value_of(own).text, rank, value_of(theirs).text, peer);
    case YK_CALL_WRAPPED_MEMORY:
        return explain_wrapped_memory(own, rank, peer);
    case YK_CALL_WRITTEN_ELEMENTS:
        return YK_FAIL(YK_ERROR_RANKS,
                       "ranks %d and %d differ in what they wrote to %s, in an acquired box or "
                       "with yk_scalar_set; write the same values on every rank, or use "
                       "yk_array_acquire_owned or yk_array_scatter",
                       rank, peer, array_of(own).text);
    default:
        return YK_FAIL(YK_ERROR_RANKS, "ranks %d and %d differ in %s; " THE_RULE, rank, peer,
                       own_call_of(own).text);
    }
}

/* Since the hashes are chained, all entries after the first that differs do so too. */
static bool find_first_difference(const yk_call_log *one, const yk_call_log *other,
                                  uint64_t *number)
{
    const uint64_t last = one->count < other->count ? one->count : other->count;
    const uint64_t most = one->count + other->count - last;
    const uint64_t first = most > YK_KEPT_ENTRIES ? most - YK_KEPT_ENTRIES + 1 : 1;
    for (*number = first; *number <= last; ++*number)
        if (yk_call_log_at(one, *number)->calls != yk_call_log_at(other, *number)->calls)
            return *number == 1 || *number > first;
    return false;
}

yk_status yk_call_log_explain(const yk_call_log *own, int rank, const yk_call_log *theirs, int peer)
{
    uint64_t number = 0;
    if (theirs && find_first_difference(own, theirs, &number)) {
        const yk_log_entry *here = yk_call_log_at(own, number);
        const yk_log_entry *there = yk_call_log_at(theirs, number);
        if (here->kind != there->kind)
            return YK_FAIL(YK_ERROR_RANKS, "rank %d is at %s where rank %d is at %s; " THE_RULE,
                           rank, own_call_of(here).text, peer, call_of(there));
        if (here->detail != there->detail)
            return explain_detail(here, rank, there, peer);
    }
    return YK_FAIL(YK_ERROR_RANKS, "ranks %d and %d differ; " THE_RULE, rank, peer);
}
