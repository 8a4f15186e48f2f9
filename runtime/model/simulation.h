/* What the simulator tells the runtime of each simulated rank. Every rank has a private copy of the
 * library, and all copies point to one yk_simulation. Units are seconds, bytes and operations. */
#ifndef YOKE_MODEL_SIMULATION_H
#define YOKE_MODEL_SIMULATION_H

#include <yoke/types.h>

YK_BEGIN_DECLS

/* These are also the limits that tools/build-starpu gives the simulator's StarPU. */
enum {
    YK_MOST_SIMULATED_CORES = 64,
    YK_MOST_SIMULATED_ACCELERATORS = 8,
    YK_MOST_SIMULATED_RANKS = 256
};

/* StarPU finds a rank's hosts by these names. */
#define YK_SIMULATED_ZONE "StarPU-MPI%d"
#define YK_SIMULATED_RAM YK_SIMULATED_ZONE "-RAM"
#define YK_SIMULATED_ACCELERATOR YK_SIMULATED_ZONE "-CUDA%d"

typedef struct yk_simulated_link {
    double bandwidth, latency;
} yk_simulated_link;

typedef struct yk_measured_rate {
    const char *kernel;
    double flop_per_second;
} yk_measured_rate;

/* One core, or one accelerator. */
typedef struct yk_simulated_device {
    const char *model;
    int lanes;
    bool shares_the_cpu;
    double single_rate, double_rate, bandwidth, launch_seconds, memory_bytes;
    yk_simulated_link link; /* to the host's memory */
    size_t measured_count;
    const yk_measured_rate *measured;
} yk_simulated_device;

typedef struct yk_slowdown {
    int rank; /* or -1 for all */
    yk_device_kind kind;
    int ordinal;
    double from, until; /* on the clock of the timed phase */
    double factor;
} yk_slowdown;

typedef struct yk_simulated_machine {
    const char *name;
    int nodes, cores, accelerator_count;
    yk_device_kind accelerator_kind;
    yk_simulated_device core, accelerators[YK_MOST_SIMULATED_ACCELERATORS];
    double bus_bandwidth;    /* each way, shared by the accelerators' links */
    yk_simulated_link peers; /* the bandwidth is 0 if accelerators copy through the host */
    yk_simulated_link network;
    double submit_seconds; /* of the submitting thread, for each command */
    size_t slowdown_count;
    const yk_slowdown *slowdowns;
} yk_simulated_machine;

struct yk_simulated_request;

/* For yk_comm_send. */
typedef struct yk_simulated_inbox {
    struct yk_simulated_note *notes;
    void *wake_semaphore; /* NULL until the rank first has to wait */
} yk_simulated_inbox;

typedef struct yk_simulation {
    const yk_simulated_machine *machine;
    int ranks;
    /* Reports a failure, and ends the process. */
    void (*fail)(yk_status status, const char *message);
    /* Each rank sets its entry to the function that delivers a message to that rank. */
    void (*deliver[YK_MOST_SIMULATED_RANKS])(struct yk_simulated_request *request);
    yk_simulated_inbox inboxes[YK_MOST_SIMULATED_RANKS];
} yk_simulation;

/* Must precede any other call of a rank. */
void yk_simulation_join(yk_simulation *simulation, int rank);

YK_END_DECLS

#endif
