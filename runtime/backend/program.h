/* A variant of a kernel, built for one accelerator, with what has been learned of its launches. */
#ifndef YOKE_BACKEND_PROGRAM_H
#define YOKE_BACKEND_PROGRAM_H

#include "backend/backend.h"
#include "model/store.h"

typedef struct yk_device_body yk_device_body;

struct yk_program {
    yk_context *context;
    yk_code code;         /* of a body, it serves every shape, and all but the largest indices */
    yk_device_body *body; /* NULL for a hand-written version; the worker's, once it is built */
};

/* Several threads may build bodies at once, each for another device. `twin` is NULL, or the same
 * hand-written version on an equal device. */
yk_status yk_program_build(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                           const yk_program *twin, const yk_store *store, yk_program **program);

/* Leaves the shapes that it has settled on in `store`. Accepts NULL for either. */
void yk_program_release(yk_program *program, yk_store *store);

/* Whether the run is a body's, and takes at most half of the threads that the device holds. */
static inline bool yk_program_leaves_room(const yk_program *program, const yk_run *run)
{
    const yk_box numbers = yk_range_numbers(&run->range);
    return program->body && 2 * yk_box_volume(&numbers) <= program->code.resident_items;
}

/* How one run of a body is launched. */
typedef struct yk_launch_choice {
    const yk_code *code;
    bool is_narrow;
    yk_turn turn;
    yk_tuner *tuner; /* that awaits the launch's time, or NULL */
    double *seconds; /* a total that the time is to be added to, or NULL */
} yk_launch_choice;

/* On the device's worker. Code for a launch that does not fit 32 bits is built at the first such.
 */
yk_status yk_program_choose(const yk_program *program, const yk_run *run, const yk_view *views,
                            bool fits_32_bits, bool may_tune, yk_launch_choice *choice);

#endif
