/* A user's program, which nodes.py starts on made-up nodes. Each argument is something to do, and
 * what happens is recorded. With TEST_VISIBLE, each rank takes its word of that as its
 * CUDA_VISIBLE_DEVICES, as a launcher would set it. */
#include "recorder.h"

#include <dirent.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <yoke.h>
#include <yoke/ranks.h>

// clang-format off
YK_KERNEL(add_row, (i), ((inout, int64_t, x)), {
    YK_AT(x, i, 0) += i + 1;
})
// clang-format on

/* Each rank has 64 rows of 128 kB. */
enum {
    ROWS = 64,
    COLUMNS = 16 << 10,
    BLOCK_BYTES = ROWS * COLUMNS * 8,
    PASSES = 2,
    MANY = 4,
    CANNOT = 77
};

static char **words;

static bool asked(const char *word)
{
    for (char **each = words; *each; each++)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

/* ---- Surroundings ---- */

static void show_own_gpus(void)
{
    const char *lists = getenv("TEST_VISIBLE"), *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (!lists)
        return;
    for (long others = rank ? strtol(rank, NULL, 10) : 0; others > 0; others--)
        lists += strcspn(lists, " ") + 1;
    char own[64];
    snprintf(own, sizeof own, "%.*s", (int)strcspn(lists, " "), lists);
    setenv("CUDA_VISIBLE_DEVICES", own, 1);
}

/* For the thread if `data` is NULL, as `numactl --localalloc` does. A container may forbid it. */
static void prefer_local_pages(void *data, size_t bytes)
{
    if ((data ? syscall(SYS_mbind, data, bytes, MPOL_LOCAL, NULL, 0L, 0L)
              : syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0L)) != 0)
        _exit(CANNOT);
}

static void record_policy(void *address)
{
    int mode = -1;
    if (syscall(SYS_get_mempolicy, &mode, NULL, 0L, address, (long)MPOL_F_ADDR) == 0)
        record("policy %s", mode == MPOL_DEFAULT ? "default" : "set");
}

static void record_threads(void)
{
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        char path[64], name[32] = "";
        snprintf(path, sizeof path, "/proc/self/task/%d/comm", thread);
        FILE *file = fopen(path, "re");
        cpu_set_t cpus;
        if (file && fscanf(file, "%31s", name) == 1 &&
            sched_getaffinity(thread, sizeof cpus, &cpus) == 0)
            record("thread %s %d", name, CPU_COUNT(&cpus));
        if (file)
            fclose(file);
    }
    if (threads)
        closedir(threads);
}

/* ---- The work ---- */

static yk_status check(yk_array *array)
{
    const yk_span rows = yk_array_owned(array).axis[0];
    yk_view view;
    YK_TRY(yk_array_acquire_owned(array, YK_IN, &view));
    bool is_right = true;
    for (int64_t row = rows.begin; row < rows.end; row++)
        is_right &=
            ((int64_t *)view.data)[view.offset + row * view.stride[0]] == PASSES * (row + 1);
    YK_TRY(yk_array_release(array, &view));
    return is_right ? YK_OK : yk_fail(YK_ERROR_STATE, "wrong results");
}

static yk_status make(yk_runtime *runtime, void *memory, yk_array **array)
{
    const int64_t first = ROWS * yk_rank(runtime);
    const yk_shape shape = YK_SHAPE(ROWS * yk_rank_count(runtime), COLUMNS);
    const yk_box own = YK_BOX({first, first + ROWS}, {0, COLUMNS});
    if (asked("wrap"))
        return yk_array_wrap(runtime, array, memory, YK_I64, shape);
    if (asked("wrap-local"))
        return yk_array_wrap_local(runtime, array, memory, YK_I64, shape, own, own);
    YK_TRY(yk_array_create(runtime, array, YK_I64, shape));
    return yk_array_distribute(*array, YK_SHAPE(0, 1));
}

static yk_status compute(yk_runtime *runtime, void *memory)
{
    const int count = asked("many") ? MANY : 1;
    yk_array *arrays[MANY];
    for (int index = 0; index < count; index++)
        YK_TRY(make(runtime, memory, &arrays[index]));
    for (int step = 0; step < PASSES * count; step++)
        YK_TRY(YK_FOR(runtime, &add_row, YK_BOX({0, ROWS * yk_rank_count(runtime)}),
                      yk_own(arrays[step % count])));
    YK_TRY(yk_wait(runtime));
    for (int index = 0; index < count; index++)
        YK_TRY(check(arrays[index]));
    return YK_OK;
}

static void record_device(const yk_device_info *device)
{
    record("device %s %zu", device->name, (size_t)device->memory_bytes);
    if (device->kind != YK_CPU && !device->shares_the_cpu)
        record("accelerator");
}

static yk_status survey(void)
{
    yk_survey *found = NULL;
    YK_TRY(yk_survey_create(&found));
    for (int index = 0; yk_survey_device(found, index); index++)
        record_device(yk_survey_device(found, index));
    yk_survey_destroy(found);
    record_threads();
    return YK_OK;
}

static yk_status run(void)
{
    yk_runtime *runtime = NULL;
    YK_TRY(yk_init(&runtime, NULL));
    for (int index = 0; index < yk_device_count(runtime); index++)
        record_device(yk_device_describe(runtime, index));
    const size_t bytes = asked("wrap") ? (size_t)yk_rank_count(runtime) * BLOCK_BYTES : BLOCK_BYTES;
    char *memory = aligned_alloc(2 << 20, bytes);
    if (asked("wrap") || asked("wrap-local"))
        record("memory %zu", (size_t)memset(memory, 0, bytes));
    if (asked("mbind"))
        prefer_local_pages(memory, bytes);
    yk_array *huge = NULL;
    yk_status status =
        asked("huge") ? yk_array_create(runtime, &huge, YK_U8, YK_SHAPE(INT64_C(1) << 46)) : YK_OK;
    if (status == YK_OK && !asked("idle"))
        status = compute(runtime, memory);
    record_policy(memory);
    const yk_status ending = yk_shutdown(runtime);
    record_policy(memory);
    free(memory);
    return status == YK_OK ? ending : status;
}

int main(int count, char **arguments)
{
    (void)count;
    words = arguments + 1;
    show_own_gpus();
    if (asked("numactl"))
        prefer_local_pages(NULL, 0);
    if ((asked("survey") ? survey() : run()) == YK_OK)
        record("end right");
    else
        record("end %s", yk_error_message());
    return 0;
}
