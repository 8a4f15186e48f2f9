/* The log of all that must be equal on every rank. A call has one entry, and one more for each
 * value and for each digest of the user's memory, so the first entry in which two ranks differ
 * names the cause. */
#ifndef YOKE_PLAN_DISTRIBUTED_CALL_LOG_H
#define YOKE_PLAN_DISTRIBUTED_CALL_LOG_H

#include <yoke/types.h>

YK_BEGIN_DECLS

typedef enum yk_call_kind {
    YK_CALL_CREATE,
    YK_CALL_DESCRIBE,
    YK_CALL_DESTROY,
    YK_CALL_SUBMIT,
    YK_CALL_ACQUIRE,
    YK_CALL_ACQUIRE_OWNED,
    YK_CALL_RELEASE,
    YK_CALL_GATHER,
    YK_CALL_SCATTER,
    YK_CALL_WAIT_FOR_BOX,
    YK_CALL_WAIT,
    /* These are parts of the call before. */
    YK_CALL_VALUE,           /* the detail is a yk_value */
    YK_CALL_WRAPPED_MEMORY,  /* a digest of what a submission reads there */
    YK_CALL_WRITTEN_ELEMENTS /* a digest of a box that is released */
} yk_call_kind;

typedef struct yk_log_entry {
    uint64_t calls;  /* a hash of the kinds and details so far, with this entry's */
    uint64_t detail; /* what must be equal, or a hash of that */
    /* The rest is for messages. The pointers may be NULL, and mean nothing to another rank. */
    const char *kernel, *parameter;
    uint32_t array; /* from 1, in the order of making; or 0 */
    uint8_t kind;   /* a yk_call_kind */
    uint8_t type;   /* a value's yk_type */
    char array_name[42];
} yk_log_entry;

enum {
    YK_KEPT_ENTRIES = 32768
};

/* Entries are numbered from 1. Each of the latest is at its number modulo YK_KEPT_ENTRIES. */
typedef struct yk_call_log {
    uint64_t count;
    yk_log_entry entries[YK_KEPT_ENTRIES];
} yk_call_log;

static inline const yk_log_entry *yk_call_log_at(const yk_call_log *log, uint64_t number)
{
    return &log->entries[number % YK_KEPT_ENTRIES];
}

/* The bytes at the log's start that are in use. */
size_t yk_call_log_bytes(const yk_call_log *log);

/* Fails with YK_ERROR_RANKS, and describes the first difference between this rank's log and that of
 * `peer`. Without `theirs`, or if the logs no longer hold that entry, it gives only the rule. */
yk_status yk_call_log_explain(const yk_call_log *own, int rank, const yk_call_log *theirs,
                              int peer);

YK_END_DECLS

#endif
