/* What has been learned on one machine, kept between runs: lists of numbers, by key. No function
 * here reports a failure, since only history can be lost. A NULL store keeps nothing.
 * docs/schedulers.md has the file's format. */
#ifndef YOKE_MODEL_STORE_H
#define YOKE_MODEL_STORE_H

#include "base/hash.h"
#include "model/machine.h"

YK_BEGIN_DECLS

typedef struct yk_store yk_store;

enum {
    YK_MOST_STORED_VALUES = 4096
};

/* Reads the file for these devices in `folder`, if there is a valid one. */
yk_store *yk_store_open(const char *folder, const yk_machine *machine);
/* Merges the new entries into the file's current contents, and frees the store. */
void yk_store_close(yk_store *store);

/* Gives NULL and a count of 0 if `key` has no values. The values are finite, and last until the
 * next yk_store_put. */
const double *yk_store_find(const yk_store *store, uint64_t key, size_t *count);
/* `label` is only for a person who reads the file. */
void yk_store_put(yk_store *store, uint64_t key, const char *label, const double *values,
                  size_t count);

YK_END_DECLS

#endif
