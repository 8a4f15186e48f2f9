/* A variant of a kernel, built for one accelerator, with what has been learned of its launches. */
#ifndef YOKE_BACKEND_PROGRAM_H
#define YOKE_BACKEND_PROGRAM_H

#include "backend/backend.h"
#include "model/store.h"

struct yk_program {
    yk_context *context;
    /* A body has code for each group size. A hand-written version has one, and no tuner. */
    yk_group_sizes sizes;
    yk_code codes[YK_MOST_GROUP_SIZES];
    yk_tuner *tuner; /* the worker's, between the build and the release */
    uint64_t key;    /* of the tuner's results in the store */
    const char *name;
};

/* Compiles every candidate shape now, so that no launch's time includes a compiler's. `twin` is
 * NULL, or the same hand-written version on an equal device. */
yk_status yk_program_build(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                           const yk_program *twin, const yk_store *store, yk_program **program);

/* Leaves the shapes that it has settled on in `store`. Accepts NULL for either. */
void yk_program_release(yk_program *program, yk_store *store);

const yk_code *yk_program_code(const yk_program *program, int group_size);

#endif
