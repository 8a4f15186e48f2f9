/* A user's program that leaves work pending, and ends as its arguments say. Its last task prints
 * "right" if all the loops before it have run. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <yoke.h>
#ifdef TEST_MPI
#include <yoke/mpi.h>
#endif

// clang-format off
YK_KERNEL(advance, (i), ((inout, int32_t, x)), { YK_AT(x, i) += (int32_t)i; })
static int32_t amount;
YK_KERNEL(add_amount, (i), ((inout, int32_t, x)), { YK_AT(x, i) += amount; })
YK_KERNEL(add_up, (i), ((in, int32_t, x), (sum, int64_t, total)), { total += YK_AT(x, i); })
YK_KERNEL(deep, (i), ((inout, int32_t, x), (value, int, n)), {
    volatile int32_t table[3 << 20];
    for (int k = n - 1; k >= 0; k -= 512)
        table[k] = 0;
    YK_AT(x, i) += table[n - 1];
})
// clang-format on

enum {
    N = 500,
    PASSES = 150
};

static char **words;
static yk_runtime *runtime;
static yk_array *array;
static int32_t lasting[N], *values = lasting;
static atomic_bool is_returning;

static bool asked(const char *word)
{
    for (char **each = words; *each; each++)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

static void must(yk_status status)
{
    if (status == YK_OK)
        return;
    printf("refused: %s\n", yk_error_message());
    exit(2);
}

static const char *verdict(const int32_t *x)
{
    for (int i = 0; i < N; i++)
        if (x[i] != PASSES * i)
            return "wrong";
    return "right";
}

/* ---- Host tasks ---- */

static yk_status begin(const yk_view *views, void *context)
{
    (void)views, (void)context;
    /* A submission may compile its kernel, which takes longer than any sleep. */
    while (asked("slow") && !is_returning)
        usleep(1000);
    usleep(asked("slow") ? 300000 : 50000);
    while (asked("blocked"))
        pause();
    if (asked("task-exits"))
        exit(asked("7") ? 7 : 0);
    if (asked("task-crashes"))
        abort();
    return asked("task-fails") ? yk_fail(YK_ERROR_FILE, "the disk is full") : YK_OK;
}

static yk_status judge(const yk_view *views, void *context)
{
    (void)context;
    puts(verdict(&YK_VIEW_AT(int32_t, views[0], 0)));
    return YK_OK;
}

static void advance_all(void)
{
    for (int pass = 0; pass < PASSES; pass++)
        must(YK_FOR(runtime, &advance, YK_BOX({0, N}), yk_own(array)));
}

/* Under a limit of 16 MB, which has room for either table but not for both. */
__attribute__((noinline)) static void run_deep_from_low_frame(yk_array *of)
{
    volatile int32_t table[2 << 20];
    for (table[0] = 0; table[0] < 20; table[0]++) {
        must(YK_FOR(runtime, &deep, YK_BOX({0, 40}), yk_own(of), yk_int(3 << 20)));
        must(yk_wait(runtime));
    }
    /* So short that the caller would gladly run it. */
    for (table[0] = 0; table[0] < 200; table[0]++) {
        must(YK_FOR(runtime, &deep, YK_BOX({0, 2}), yk_own(of), yk_int(1)));
        must(yk_wait(runtime));
    }
}

static void submit(void *context)
{
    must(yk_array_wrap(runtime, &array, values, YK_I32, YK_SHAPE(N)));
    must(yk_array_set_name(array, "field"));
    must(yk_array_set_persistent(array, asked("persistent")));
    if (asked("deep"))
        must(YK_FOR(runtime, &deep, YK_BOX({0, 4}), yk_own(array), yk_int(3 << 20)));
    if (asked("low"))
        run_deep_from_low_frame(array);
    if (asked("one-task")) {
        must(YK_CALL(runtime, begin, context, yk_inout(yk_all(array))));
        must(YK_TASK(runtime, &advance, YK_BOX({0, N}), yk_own(array)));
        return;
    }
    advance_all();
    if (asked("loops-only"))
        return;
    must(YK_CALL(runtime, begin, context, yk_inout(yk_all(array))));
    must(YK_CALL(runtime, judge, NULL, yk_in(yk_all(array))));
}

static yk_status read_total(void)
{
    yk_array *total = NULL;
    int64_t sum = 0;
    YK_TRY(yk_scalar_create(runtime, &total, YK_I64));
    YK_TRY(YK_FOR(runtime, &add_up, YK_BOX({0, N}), yk_own(array), yk_all(total)));
    YK_TRY(yk_scalar_get(total, &sum));
    puts(sum == (int64_t)PASSES * N * (N - 1) / 2 ? "right" : "wrong");
    return YK_OK;
}

static void leave_things_open(void)
{
    yk_array *held = NULL;
    yk_view view;
    must(yk_array_create(runtime, &held, YK_F32, YK_SHAPE(8)));
    must(yk_array_acquire(held, NULL, YK_OUT, &view));
    must(yk_phase_begin(runtime, "open"));
    must(yk_record_begin(runtime));
    advance_all();
}

/* ---- Ways to end ---- */

static void stop(void)
{
    if (asked("late-loop") && read_total() != YK_OK)
        puts(yk_error_message());
    printf("stopped: %s\n", yk_status_text(yk_shutdown(runtime)));
}

static void look(void)
{
    printf("memory %s\n", verdict(values));
}

__attribute__((destructor)) static void stop_last(void)
{
    if (asked("destructor"))
        stop();
}

static void *exit_from_thread(void *unused)
{
    (void)unused;
    if (asked("thread-submits"))
        submit(NULL);
    exit(0);
}

static void run_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, exit_from_thread, NULL) != 0)
        return;
    while (asked("main-waits"))
        must(yk_wait(runtime));
    pthread_join(thread, NULL);
}

/* The child exits at once, or runs this program anew. */
static void run_child(const char *program)
{
    int status = -1;
    const pid_t child = fork();
    if (child == 0 && program)
        execl(program, program, "count-ranks", NULL);
    if (child == 0)
        exit(0);
    waitpid(child, &status, 0);
    printf("child %d\n", status);
}

/* ---- Starting ---- */

static size_t default_stack_bytes(void)
{
    pthread_attr_t attributes;
    size_t bytes = 0;
    pthread_getattr_default_np(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes;
}

static yk_status start(void)
{
    yk_config config = YK_CONFIG_INIT;
    config.distribute = !asked("apart");
    if (asked("survey")) {
        yk_survey *survey = NULL;
        must(yk_survey_create(&survey));
        yk_survey_destroy(survey);
    }
#ifdef TEST_MPI
    int level = 0;
    if (asked("own-mpi"))
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    if (asked("join"))
        return yk_init_mpi(&runtime, &config, MPI_COMM_WORLD);
#endif
    return yk_init(&runtime, &config);
}

static void prepare(void)
{
    const size_t stack_bytes = default_stack_bytes();
    if (asked("look"))
        atexit(look);
    if (asked("handler-before"))
        atexit(stop);
    must(start());
    if (asked("twice")) {
        must(yk_shutdown(runtime));
        must(start());
    }
    if (asked("handler-after"))
        atexit(stop);
    if (default_stack_bytes() != stack_bytes)
        puts("the default stack has changed");
    if (asked("count-ranks"))
        printf("ranks %d\n", yk_rank_count(runtime));
    if (asked("heap"))
        values = calloc(N, sizeof *values);
    if (asked("mapping"))
        values =
            mmap(NULL, sizeof lasting, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static void go_on(const char *program)
{
    if (asked("outside"))
        must(YK_FOR(runtime, &add_amount, YK_BOX({0, N}), yk_own(array)));
    if (asked("ignores"))
        YK_FOR(runtime, &advance, YK_BOX({0, N + 1}), yk_own(array));
    if (asked("open"))
        leave_things_open();
    if (asked("total"))
        must(read_total());
    if (asked("wait"))
        must(yk_wait(runtime));
    if (asked("thread") || asked("thread-submits"))
        run_thread();
    if (asked("free") && asked("heap"))
        free(values);
    else if (asked("free"))
        munmap(values, sizeof lasting);
#ifdef TEST_MPI
    if (asked("own-mpi"))
        MPI_Finalize();
#endif
    if (asked("stop"))
        stop();
    if (asked("fork") || asked("spawn"))
        run_child(asked("spawn") ? program : NULL);
    if (asked("exit"))
        exit(asked("7") ? 7 : 0);
}

/* AddressSanitizer would move the variables off the stack. */
__attribute__((no_sanitize_address)) int main(int argc, char **argv)
{
    int32_t local[N] = {0};
    words = argv + (argc > 0);
    prepare();
    if (asked("deserter") && yk_rank(runtime) == 1)
        return asked("7") ? 7 : 0;
    if (asked("stack"))
        values = local;
    if (!asked("thread-submits"))
        submit(asked("context") ? local : NULL);
    go_on(argv[0]);
    is_returning = true;
    return 0; /* NOLINT(clang-analyzer-core.StackAddressEscape): the mistake that is tested */
}
