/* Recognises a submission that has been made before. Its signature is all of it but the values:
 * kernel, range, accesses, arrays and options. A repeat needs no checks, and may join the window.
 */
#ifndef YOKE_WINDOW_SIGNATURES_H
#define YOKE_WINDOW_SIGNATURES_H

#include "plan/submission.h"

YK_BEGIN_DECLS

typedef enum yk_submission_kind {
    YK_SUBMIT_LOOP,
    YK_SUBMIT_TASK,
    YK_SUBMIT_CALL
} yk_submission_kind;

/* A submission as the program gives it. */
typedef struct yk_submission_args {
    yk_submission_kind kind;
    const yk_kernel *kernel;
    const yk_box *range;
    int count;
    const yk_arg *args;
} yk_submission_args;

enum {
    YK_MOST_KEY_WORDS = 512
};

/* A signature spelt out. */
typedef struct yk_key {
    size_t count;
    int argument_count; /* of `values` */
    int value_count;    /* the yk_values that those take, once they have been read */
    const yk_arg *values[YK_MAX_PARAMS];
    uint64_t words[YK_MOST_KEY_WORDS];
} yk_key;

typedef struct yk_signature {
    uint64_t hash;
    struct yk_signature *next;      /* in its bucket */
    struct yk_signature *successor; /* the one that was found after it, last time */
    const yk_kernel_info *kernel;
    bool is_task;
    /* Its arrays, so that a repeat need not read the loop. The written ones come first. */
    uint8_t array_count, written_count;
    yk_array **arrays;
    yk_type value_types[YK_MAX_PARAMS];
    uint64_t integer_values;  /* a bit for each yk_value that is an integer */
    uint64_t integers;        /* a hash of the latest, which have been checked */
    uint64_t integer_changes; /* so far */
    yk_submission submission; /* its `split` points to the one below */
    /* The window's. The stamp is unique, and changes with the split. */
    uint64_t stamp, epoch;
    int64_t repeats; /* since its scheduler was last asked */
    int changes;     /* times in a row that the scheduler has given another split */
    bool can_wait;   /* in the window */
    yk_assignments split;
    size_t word_count;
    uint64_t words[];
} yk_signature;

/* All zeros is empty. */
typedef struct yk_signatures {
    yk_signature **buckets;
    yk_signature *latest; /* to be found */
    uint32_t *seen;       /* a hash for each slot, of a submission that has come once */
    size_t count, outdated;
    uint64_t blocks_numbered;
} yk_signatures;

/* Returns false for a submission that cannot be recognised: a malformed one, or one whose meaning
 * may change unseen, as with an access function. */
bool yk_key_make(const yk_submission_args *arguments, yk_key *key);

/* Makes it the key of a rank's share of that submission. Returns false as yk_key_make does. */
bool yk_key_localise(yk_signatures *all, yk_key *key, const yk_loop *share);

/* NULL if it has none yet. */
yk_signature *yk_signatures_find(yk_signatures *all, const yk_key *key, const yk_kernel *kernel);

/* Takes note of a loop that has been checked and built, and has not been planned. The second time,
 * it gets a signature, unless memory is short. Gives that, or NULL. */
yk_signature *yk_signatures_add(yk_signatures *all, const yk_key *key, const yk_loop *loop,
                                yk_history *history);

/* The array's signatures will never match again, since it is to be destroyed or changed. */
void yk_signatures_outdate(yk_signatures *all, yk_array *array);

/* Whether they should be cleared, since they are too many or mostly outdated. */
bool yk_signatures_are_full(const yk_signatures *all);

void yk_signatures_clear(yk_signatures *all);

/* A copy of its loop, with these numbers. */
yk_status yk_signature_make_loop(const yk_signature *signature, const yk_value *values,
                                 yk_loop **loop);

/* Converts the key's values. Returns false if one does not fit its parameter, or if they take more
 * than YK_MAX_PARAMS yk_values. */
bool yk_signature_read_values(const yk_signature *signature, yk_key *key, yk_value *values);

YK_END_DECLS

#endif
