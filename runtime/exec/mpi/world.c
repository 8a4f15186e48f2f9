#include "exec/mpi/world.h"

#include "api/exit.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"
#include "platform/launcher.h"
#include "platform/linkage.h"
#include "platform/process_state.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t starter; /* the process in which Yoke started MPI, or 0 */
static bool joined, exits_well;
static bool is_serialised;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* ---- Calls ---- */

void yk_mpi_enter(void)
{
    if (is_serialised)
        pthread_mutex_lock(&turn);
}

int yk_mpi_leave(int result)
{
    if (is_serialised)
        pthread_mutex_unlock(&turn);
    return result;
}

yk_status yk_mpi_check(int error, const char *call)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (error == MPI_SUCCESS)
        return YK_OK;
    YK_MPI_RESULT(MPI_Error_string, error, text, &length);
    return YK_FAIL(YK_ERROR_RANKS, "%s: %s", call, text);
}

/* ---- Starting MPI ---- */

static void note_exit(int exit_status, void *unused)
{
    (void)unused;
    exits_well = exit_status == 0;
}

/* MPI can start only once, so it stays up until the program's exit handlers and Yoke's own have
 * run. Finalising waits for the other ranks, which may be waiting for this one. A rank that fails
 * therefore exits without finalising, and mpirun ends the others. */
__attribute__((destructor(YK_AFTER_EXIT_PRIORITY))) static void finalise(void)
{
    int finalised = 1;
    if (starter == getpid() && exits_well && !joined && MPI_Finalized(&finalised) == MPI_SUCCESS &&
        !finalised)
        MPI_Finalize();
}

/* Older releases tell UCX that there is a single thread, and it may then corrupt messages. */
static bool is_open_mpi_that_serialises(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    const char *const name = "Open MPI v", *version = text + strlen(name);
    return MPI_Get_library_version(text, &length) == MPI_SUCCESS &&
           strncmp(text, name, strlen(name)) == 0 &&
           strverscmp(version, strverscmp(version, "5") < 0 ? "4.1.7" : "5.0.4") >= 0;
}

/* Under MPI_THREAD_MULTIPLE, Open MPI passes over a UCX that was built without threads. But a
 * program's own calls cannot take turns with those of Yoke's threads. */
static yk_status start_mpi(void)
{
    const int wanted = is_open_mpi_that_serialises() && !yk_program_may_call_mpi()
                           ? MPI_THREAD_SERIALIZED
                           : MPI_THREAD_MULTIPLE;
    int level = 0;
    yk_signals signals;
    yk_signals_save(&signals);
    const yk_status status = YK_MPI(MPI_Init_thread, NULL, NULL, wanted, &level);
    yk_signals_restore(&signals);
    YK_TRY(status);
    starter = getpid();
    is_serialised = wanted == MPI_THREAD_SERIALIZED && level == wanted;
    return on_exit(note_exit, NULL) == 0 ? YK_OK : YK_OUT_OF_MEMORY();
}

static yk_status refuse_launcher(const yk_launcher *launcher)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    yk_fail(YK_ERROR_RANKS, "Yoke's MPI (%.80s) cannot reach the others", version);
    return yk_launcher_refuse(launcher, "Use that MPI's own mpirun, or srun with an --mpi= that it "
                                        "supports, or build Yoke with the launcher's MPI");
}

/* Open MPI would end the process, where other MPIs may find Slurm through a library. */
static bool may_start_under(const yk_launcher *launcher)
{
#ifdef OPEN_MPI
    return launcher->offers_mpi;
#else
    return launcher != NULL;
#endif
}

/* Under a launcher that it does not know, MPI starts each process as the only rank. */
static yk_status start_under(const yk_launcher *launcher, bool started)
{
    int count = 0;
    if (!started && !may_start_under(launcher))
        return refuse_launcher(launcher);
    if (!started)
        YK_TRY(start_mpi());
    YK_TRY(YK_MPI(MPI_Comm_size, MPI_COMM_WORLD, &count));
    return count == 1 && launcher->has_others ? refuse_launcher(launcher) : YK_OK;
}

/* A program that has started MPI itself gives each rank separate data, so its ranks are joined only
 * if it passes a communicator. */
static yk_status choose(const int64_t *communicator, bool launched, MPI_Comm *chosen)
{
    int started = 0, finalised = 0;
    yk_launcher launcher;
    *chosen = MPI_COMM_NULL;
    if (!communicator && !(launched && yk_launcher_find(&launcher)))
        return YK_OK;
    MPI_Initialized(&started);
    MPI_Finalized(&finalised);
    if (!communicator && started && starter != getpid())
        return YK_OK;
    if (finalised || (communicator && !started))
        return YK_FAIL(YK_ERROR_STATE, "MPI is not running");
    if (!communicator)
        YK_TRY(start_under(&launcher, started));
    *chosen = communicator ? MPI_Comm_f2c((MPI_Fint)*communicator) : MPI_COMM_WORLD;
    return *chosen && *chosen != MPI_COMM_NULL
               ? YK_OK
               : YK_FAIL(YK_ERROR_ARGUMENT, "the communicator is null");
}

static int before_finalising(MPI_Comm self, int key, void *value, void *unused)
{
    (void)self, (void)key, (void)value, (void)unused;
    if (joined)
        yk_exit_from_mpi();
    return MPI_SUCCESS;
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, while MPI still works. */
static yk_status watch_finalising(void)
{
    static int key = MPI_KEYVAL_INVALID;
    if (key != MPI_KEYVAL_INVALID)
        return YK_OK;
    YK_TRY(YK_MPI(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, before_finalising, &key, NULL));
    return YK_MPI(MPI_Comm_set_attr, MPI_COMM_SELF, key, NULL);
}

static yk_status check_threads(void)
{
    int level = 0;
    YK_TRY(YK_MPI(MPI_Query_thread, &level));
    return level == MPI_THREAD_MULTIPLE || is_serialised
               ? YK_OK
               : YK_FAIL(YK_ERROR_STATE,
                         "Yoke calls MPI from its own threads, so MPI must be started "
                         "by MPI_Init_thread with MPI_THREAD_MULTIPLE");
}

/* ---- A node's ranks ---- */

/* Fails on all of the node's ranks if one has no memory, since that one cannot take part. The
 * caller frees `all` in any case. */
static yk_status gather_on_node(MPI_Comm node, const void *own, size_t bytes, void **all)
{
    int ranks = 0;
    YK_TRY(YK_MPI(MPI_Comm_size, node, &ranks));
    *all = calloc((size_t)ranks, bytes);
    int have_memory = *all != NULL;
    YK_TRY(YK_MPI(MPI_Allreduce, MPI_IN_PLACE, &have_memory, 1, MPI_INT, MPI_LAND, node));
    return have_memory && *all
               ? YK_MPI(MPI_Allgather, own, (int)bytes, MPI_BYTE, *all, (int)bytes, MPI_BYTE, node)
               : YK_OUT_OF_MEMORY();
}

static bool overlap(const yk_cpu_mask *a, const yk_cpu_mask *b)
{
    yk_cpu_mask common;
    CPU_AND_S(sizeof common, common.sets, a->sets, b->sets);
    return CPU_COUNT_S(sizeof common, common.sets) > 0;
}

static yk_status count_sharers(MPI_Comm node, yk_sharers *sharers)
{
    int rank = 0;
    YK_TRY(YK_MPI(MPI_Comm_rank, node, &rank));
    YK_TRY(YK_MPI(MPI_Comm_size, node, &sharers->on_node));
    yk_cpu_mask own;
    if (sched_getaffinity(0, sizeof own, own.sets) != 0)
        CPU_ZERO_S(sizeof own, own.sets);
    void *masks = NULL;
    const yk_status status = gather_on_node(node, &own, sizeof own, &masks);
    for (int other = 0; status == YK_OK && other < sharers->on_node; other++)
        if (other != rank && overlap(&own, (const yk_cpu_mask *)masks + other)) {
            sharers->of_cores.index += other < rank;
            sharers->of_cores.count++;
        }
    free(masks);
    return status;
}

yk_status yk_world_gather_devices(const yk_world *world, const yk_selection *own,
                                  yk_device_table *table)
{
    int slots = 0;
    YK_TRY(YK_MPI(MPI_Comm_rank, world->node, &table->rank));
    YK_TRY(YK_MPI(MPI_Comm_size, world->node, &table->ranks));
    YK_TRY(YK_MPI(MPI_Allreduce, &own->count, &slots, 1, MPI_INT, MPI_MAX, world->node));
    if (table->ranks == 1 || slots == 0)
        return YK_OK;
    yk_device row[YK_MAX_MEMORIES] = {0};
    for (int index = 0; index < own->count; index++)
        row[index] = *own->accelerators[index];
    void *rows = NULL;
    const yk_status status = gather_on_node(world->node, row, (size_t)slots * sizeof *row, &rows);
    table->devices = rows;
    table->slots = slots;
    return status;
}

/* ---- Joining and leaving ---- */

static yk_status describe(yk_world *world, yk_sharers *sharers)
{
    const int *tag_limit = NULL;
    int found = 0;
    YK_TRY(YK_MPI(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &tag_limit, &found));
    world->tag_limit = found ? *tag_limit : 32767;
    YK_TRY(YK_MPI(MPI_Comm_split_type, world->data, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                  &world->node));
    return count_sharers(world->node, sharers);
}

static yk_status duplicate(MPI_Comm chosen, MPI_Comm *copy)
{
    YK_TRY(YK_MPI(MPI_Comm_dup, chosen, copy));
    return YK_MPI(MPI_Comm_set_errhandler, *copy, MPI_ERRORS_RETURN);
}

yk_status yk_world_join(const int64_t *communicator, bool launched, yk_world *world,
                        yk_sharers *sharers)
{
    MPI_Comm chosen = MPI_COMM_NULL;
    *world = (yk_world){.data = MPI_COMM_NULL,
                        .control = MPI_COMM_NULL,
                        .side_channel = MPI_COMM_NULL,
                        .node = MPI_COMM_NULL,
                        .count = 1};
    *sharers = (yk_sharers)YK_NO_SHARERS;
    YK_TRY(choose(communicator, launched, &chosen));
    if (chosen == MPI_COMM_NULL)
        return YK_OK;
    YK_TRY(check_threads());
    YK_TRY(YK_MPI(MPI_Comm_rank, chosen, &world->rank));
    YK_TRY(YK_MPI(MPI_Comm_size, chosen, &world->count));
    if (world->count == 1)
        return YK_OK;
    YK_TRY(watch_finalising());
    joined = true;
    yk_status status = duplicate(chosen, &world->data);
    if (status == YK_OK)
        status = duplicate(chosen, &world->control);
    if (status == YK_OK)
        status = duplicate(chosen, &world->side_channel);
    if (status == YK_OK)
        status = describe(world, sharers);
    if (status != YK_OK)
        yk_world_leave(world);
    return status;
}

yk_status yk_world_agree(yk_world *world, yk_status so_far)
{
    struct {
        int status;
        char message[512];
    } report = {so_far == YK_OK ? (int)yk_read_message_limit(&world->message_limit) : (int)so_far,
                ""};
    snprintf(report.message, sizeof report.message, "%s", yk_error_message());
    /* The first rank to have failed, and the least limit, which both ends of a message must use. */
    int64_t least[2] = {report.status == YK_OK ? world->count : world->rank, world->message_limit};
    YK_TRY(YK_MPI(MPI_Allreduce, MPI_IN_PLACE, least, 2, MPI_INT64_T, MPI_MIN, world->data));
    world->message_limit = least[1];
    if (least[0] == world->count)
        return YK_OK;
    YK_TRY(YK_MPI(MPI_Bcast, &report, sizeof report, MPI_BYTE, (int)least[0], world->data));
    return YK_FAIL((yk_status)report.status, "on rank %d: %s", (int)least[0], report.message);
}

void yk_world_leave(yk_world *world)
{
    if (world->data != MPI_COMM_NULL)
        MPI_Comm_free(&world->data);
    if (world->control != MPI_COMM_NULL)
        MPI_Comm_free(&world->control);
    if (world->side_channel != MPI_COMM_NULL)
        MPI_Comm_free(&world->side_channel);
    if (world->node != MPI_COMM_NULL)
        MPI_Comm_free(&world->node);
    world->count = 1;
    joined = false;
}
