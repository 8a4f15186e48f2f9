#include "exec/mpi/communicator.h"

#include "base/clock.h"
#include "exec/mpi/control.h"
#include "exec/mpi/request.h"
#include "exec/mpi/side_channel.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A look costs a busy core some microseconds. So while nothing arrives, the pauses grow. */
static const double shortest_pause = 200e-6, longest_pause = 800e-6;
/* A receive may be posted long before it is sent, so with no send under way there is less hurry. */
static const double longest_pause_to_receive = 3e-3;
static const double pause_on_free_core = 50e-6;
/* With a core to spare, it polls without a pause for this long. */
static const double eager_seconds = 20e-3;
/* Between looks at the side channel. */
static const double control_interval = 20e-3;

static struct {
    atomic_bool running;
    yk_world world;
    yk_executor *executor;
    starpu_pthread_t thread;
    int cores;
    atomic_int busy_cores;
    atomic_bool expecting;     /* the thread has requests on their way */
    atomic_bool log_has_grown; /* by so much that the neighbours should hear of it now */

    starpu_pthread_mutex_t lock;      /* guards what follows */
    starpu_pthread_cond_t news, room; /* for the thread, and for a caller that is far ahead */
    yk_request *posted;               /* that the thread has yet to take over */
    bool closing;
    uint64_t log_limit; /* the log's count must stay below this */
    atomic_bool failed; /* once it is set, the three below do not change */
    bool failed_here;
    yk_status failure;
    char message[YK_MESSAGE_SIZE];
} comm = {.world.count = 1};

/* comm.lock guards this too. It is apart so that it takes no room in the library's file. */
static yk_call_log call_log;

/* The thread's own. */
typedef struct progress_thread {
    yk_control control;
    yk_request *requests;
    double last_arrival, last_control, pause;
    MPI_Request barrier;
    bool leaving;
} progress_thread;

static progress_thread thread_state;

/* ---- Failures ---- */

/* Kernels are cancelled before anything can see the failure, so none runs on data that never came.
 */
static void record_failure(yk_status status, bool here)
{
    starpu_pthread_mutex_lock(&comm.lock);
    if (!comm.failed) {
        comm.failure = status;
        comm.failed_here = here;
        snprintf(comm.message, sizeof comm.message, "%s", yk_error_message());
        yk_executor_cancel_kernels(comm.executor);
        comm.failed = true;
        starpu_pthread_cond_signal(&comm.room);
        starpu_pthread_cond_signal(&comm.news);
    }
    starpu_pthread_mutex_unlock(&comm.lock);
}

yk_status yk_comm_abort(yk_status status)
{
    if (status != YK_OK && comm.running)
        record_failure(status, true);
    return status;
}

yk_status yk_comm_failure(void)
{
    return comm.running && comm.failed ? YK_FAIL(comm.failure, "%s", comm.message) : YK_OK;
}

/* A rank that ran further ahead than its log reaches could no longer check its neighbours. */
void yk_comm_log(const yk_log_entry *entry)
{
    starpu_pthread_mutex_lock(&comm.lock);
    while (!comm.failed && call_log.count + 1 >= comm.log_limit)
        starpu_pthread_cond_wait(&comm.room, &comm.lock);
    if (!comm.failed)
        call_log.entries[++call_log.count % YK_KEPT_ENTRIES] = *entry;
    if (call_log.count % (YK_KEPT_ENTRIES / 8) == 0) {
        comm.log_has_grown = true;
        starpu_pthread_cond_signal(&comm.news);
    }
    starpu_pthread_mutex_unlock(&comm.lock);
}

/* ---- Messages ---- */

/* Returns whether it is through, and then frees it. */
static bool try_to_finish(yk_request *request)
{
    bool through = false;
    if (comm.failed)
        yk_request_cancel(request);
    yk_comm_abort(yk_request_test(request, &through));
    if (through) {
        yk_request_end_command(comm.executor, request, !comm.failed);
        yk_request_free(request);
    }
    return through;
}

/* The caller starts it, since the thread might not get the core for milliseconds. Its command
 * cannot end before this returns, so ending it here starts nothing else. */
void yk_comm_start_message(yk_command *command)
{
    yk_request *request = NULL;
    if (comm.executor->failed)
        yk_comm_abort(YK_FAIL(YK_ERROR_DEVICE, "a command failed"));
    if (comm.failed || yk_comm_abort(yk_request_create(&comm.world, command, &request)) != YK_OK) {
        yk_command_end_message(comm.executor, command);
        return;
    }
    /* Under the lock, so that the thread does not leave while a request is starting. */
    starpu_pthread_mutex_lock(&comm.lock);
    const bool late = comm.failed;
    bool through = late;
    yk_status status = late ? YK_OK : yk_request_start(&comm.world, request);
    if (!late && status == YK_OK)
        status = yk_request_test(request, &through);
    const bool detached = command->message.detached, outgoing = !request->incoming;
    if (status != YK_OK)
        yk_executor_cancel_kernels(comm.executor);
    if (!through) {
        if (detached)
            yk_request_end_command(comm.executor, request, true);
        request->next = comm.posted;
        comm.posted = request;
    }
    starpu_pthread_mutex_unlock(&comm.lock);
    yk_comm_abort(status);
    if (through) {
        yk_request_end_command(comm.executor, request, !comm.failed);
        yk_request_free(request);
    } else if (outgoing || !comm.expecting || comm.busy_cores < comm.cores) {
        starpu_pthread_cond_signal(&comm.news);
    }
}

void yk_comm_note_core(int change)
{
    if (comm.running && atomic_fetch_add(&comm.busy_cores, change) + change < comm.cores &&
        change < 0 && comm.expecting)
        starpu_pthread_cond_signal(&comm.news);
}

yk_status yk_comm_send(int rank, const void *data, size_t bytes)
{
    return yk_side_channel_send(&comm.world, rank, data, bytes, &comm.failed);
}

yk_status yk_comm_receive(int rank, void *data, size_t bytes, bool patient)
{
    return yk_side_channel_receive(&comm.world, rank, data, bytes, patient ? NULL : &comm.failed);
}

/* ---- The thread ---- */

static void take_over_requests(progress_thread *own)
{
    starpu_pthread_mutex_lock(&comm.lock);
    while (comm.posted) {
        yk_request *request = comm.posted;
        comm.posted = request->next;
        request->next = own->requests;
        own->requests = request;
        own->last_arrival = yk_clock_seconds();
        own->pause = shortest_pause;
    }
    comm.expecting = own->requests != NULL;
    starpu_pthread_mutex_unlock(&comm.lock);
}

static void finish_requests(progress_thread *own)
{
    for (yk_request **link = &own->requests; *link;) {
        yk_request *next = (*link)->next;
        if (try_to_finish(*link)) {
            *link = next;
            own->last_arrival = yk_clock_seconds();
            own->pause = shortest_pause;
        } else {
            link = &(*link)->next;
        }
    }
}

static void watch_the_others(progress_thread *own)
{
    own->last_control = yk_clock_seconds();
    comm.log_has_grown = false;
    const yk_status heard = yk_control_listen(&own->control);
    if (heard != YK_OK)
        record_failure(heard, false);
    starpu_pthread_mutex_lock(&comm.lock);
    const yk_progress progress = {call_log.count, yk_call_log_at(&call_log, call_log.count)->calls};
    const yk_status status =
        comm.failed || own->leaving ? YK_OK : yk_control_compare(&own->control, &call_log);
    comm.log_limit = yk_control_log_limit(&own->control);
    starpu_pthread_cond_signal(&comm.room);
    starpu_pthread_mutex_unlock(&comm.lock);
    yk_comm_abort(status);
    if (own->leaving)
        return;
    if (!comm.failed)
        yk_control_report(&own->control, progress);
    else if (comm.failed_here)
        yk_control_broadcast_failure(&own->control, comm.failure, comm.message);
}

/* A send cannot be cancelled, so after a failure each rank takes whatever still comes. */
static void discard_exchange(void)
{
    for (int found = 1; found;) {
        MPI_Message handle;
        MPI_Status about;
        int bytes = 0;
        if (YK_MPI_RESULT(MPI_Improbe, MPI_ANY_SOURCE, MPI_ANY_TAG, comm.world.data, &found,
                          &handle, &about) != MPI_SUCCESS ||
            !found)
            return;
        YK_MPI_RESULT(MPI_Get_count, &about, MPI_BYTE, &bytes);
        char *bin = malloc((size_t)bytes + 1);
        YK_MPI_RESULT(MPI_Mrecv, bin, bin ? bytes : 0, MPI_BYTE, &handle, MPI_STATUS_IGNORE);
        free(bin);
    }
}

/* A rank with nothing more under way says barrier, but stays until all have, to take their sends.
 */
static bool may_leave(progress_thread *own)
{
    starpu_pthread_mutex_lock(&comm.lock);
    const bool failed = comm.failed, idle = !own->requests && !comm.posted;
    const bool ending = comm.closing || failed;
    starpu_pthread_mutex_unlock(&comm.lock);
    if (!ending)
        return false;
    watch_the_others(own);
    if (failed)
        discard_exchange();
    if (!own->leaving && idle && yk_control_is_quiet(&own->control)) {
        own->leaving = true;
        if (YK_MPI_RESULT(MPI_Ibarrier, comm.world.control, &own->barrier) != MPI_SUCCESS)
            return true;
    }
    int done = 0;
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Ibarrier */
    return own->leaving &&
           (YK_MPI_RESULT(MPI_Test, &own->barrier, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS ||
            done);
}

static void pause_for(double seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)(seconds * 1e9);
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    starpu_pthread_mutex_lock(&comm.lock);
    if (!comm.posted)
        starpu_pthread_cond_timedwait(&comm.news, &comm.lock, &until);
    starpu_pthread_mutex_unlock(&comm.lock);
}

static double next_pause(progress_thread *own)
{
    bool sending = false;
    for (const yk_request *request = own->requests; request && !sending; request = request->next)
        sending = !request->incoming;
    const double pause = fmin(own->pause, sending ? longest_pause : longest_pause_to_receive);
    own->pause = 2 * pause;
    return pause;
}

static void rest(progress_thread *own)
{
    starpu_pthread_mutex_lock(&comm.lock);
    const bool ending = comm.closing || comm.failed || yk_control_has_mismatch(&own->control);
    comm.expecting = own->requests != NULL;
    starpu_pthread_mutex_unlock(&comm.lock);
    const bool core_is_free = comm.busy_cores < comm.cores;
    if (!own->requests && !ending) {
        pause_for(control_interval);
    } else if (core_is_free && yk_clock_seconds() - own->last_arrival < eager_seconds && !ending) {
        sched_yield();
    } else {
        pause_for(core_is_free ? pause_on_free_core : next_pause(own));
    }
}

static void *run_thread(void *state)
{
    progress_thread *own = state;
    for (;;) {
        take_over_requests(own);
        finish_requests(own);
        if (may_leave(own))
            return NULL;
        if (yk_clock_seconds() - own->last_control >= control_interval || comm.log_has_grown ||
            yk_control_has_mismatch(&own->control))
            watch_the_others(own);
        rest(own);
    }
}

/* ---- Opening and closing ---- */

yk_status yk_comm_open(const int64_t *communicator, bool launched, yk_membership *membership)
{
    if (comm.world.count > 1)
        return YK_FAIL(YK_ERROR_STATE, "Yoke is running in this process already");
    const yk_status status =
        yk_world_join(communicator, launched, &comm.world, &membership->sharers);
    comm.world.count = status == YK_OK ? comm.world.count : 1;
    membership->rank = comm.world.rank;
    membership->count = comm.world.count;
    return status;
}

yk_status yk_comm_gather_devices(const yk_selection *own, yk_device_table *table)
{
    return comm.world.count > 1 ? yk_world_gather_devices(&comm.world, own, table) : YK_OK;
}

/* Those that kernels can keep busy. A real accelerator's worker only waits, and leaves its own
 * free. */
static int count_cores(const yk_machine *machine, const yk_survey *survey)
{
    int cores = yk_topology_core_count(survey->topology);
    return cores < machine->device_count ? cores : machine->device_count;
}

static yk_status start_thread(yk_executor *executor, const yk_survey *survey)
{
    comm.executor = executor;
    comm.cores = count_cores(executor->machine, survey);
    comm.busy_cores = 0;
    comm.expecting = comm.failed = comm.closing = false;
    call_log.count = 0;
    comm.log_limit = YK_KEPT_ENTRIES;
    starpu_pthread_mutex_init(&comm.lock, NULL);
    starpu_pthread_cond_init(&comm.news, NULL);
    starpu_pthread_cond_init(&comm.room, NULL);
    comm.running = true;
    yk_topology_bind(survey->topology, (yk_span){0, yk_topology_core_count(survey->topology)});
    const int error = starpu_pthread_create(&comm.thread, NULL, run_thread, &thread_state);
    yk_topology_unbind(survey->topology);
    comm.running = error == 0;
    return error == 0 ? YK_OK : YK_FAIL(YK_ERROR_MEMORY, "no thread could be started for MPI");
}

yk_status yk_comm_start(yk_status so_far, yk_executor *executor, const yk_survey *survey)
{
    if (comm.world.count == 1)
        return so_far;
    thread_state = (progress_thread){.pause = shortest_pause};
    yk_status status =
        so_far == YK_OK ? yk_control_start(&thread_state.control, &comm.world) : so_far;
    status = yk_world_agree(&comm.world, status);
    if (status == YK_OK)
        status = start_thread(executor, survey);
    if (status != YK_OK) {
        yk_control_stop(&thread_state.control);
        yk_world_leave(&comm.world);
    }
    return status;
}

void yk_comm_close(void)
{
    if (!comm.running)
        return;
    starpu_pthread_mutex_lock(&comm.lock);
    comm.closing = true;
    starpu_pthread_cond_signal(&comm.news);
    starpu_pthread_mutex_unlock(&comm.lock);
    starpu_pthread_join(comm.thread, NULL);
    comm.running = false;
    starpu_pthread_mutex_destroy(&comm.lock);
    starpu_pthread_cond_destroy(&comm.news);
    starpu_pthread_cond_destroy(&comm.room);
    yk_control_stop(&thread_state.control);
    yk_world_leave(&comm.world);
}
