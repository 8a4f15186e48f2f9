/* scenes SCENE [COUNT]: small programs to be traced. They print their peak memory in kB, or a
 * failure. */
#include <yoke.h>

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LENGTH = 64
};

/* clang-format off */
YK_KERNEL(smooth, (i), ((in, double, u), (out, double, v)), {
    YK_AT(v, i) = YK_AT(u, i - 1) + YK_AT(u, i + 1);
})
/* clang-format on */

typedef struct stage {
    yk_runtime *runtime;
    yk_array *rows[2];
    long count;
} stage;

static yk_status sweep(const stage *on, long pass)
{
    return YK_FOR(on->runtime, &smooth, YK_BOX({0, LENGTH}), yk_halo(on->rows[pass % 2], 1),
                  yk_own(on->rows[1 - pass % 2]));
}

static yk_status smooth_one(const stage *on, const yk_kernel *kernel, long index, const char *name)
{
    const long from = index / LENGTH % 2, i = index % LENGTH;
    return YK_TASK(on->runtime, kernel, YK_BOX({i, i + 1}), yk_halo(on->rows[from], 1),
                   yk_own(on->rows[1 - from]), yk_name(name));
}

/* formats.py has what these should become. */
static yk_status names(const stage *on)
{
    static char long_name[5000];
    static const char *const hostile[] = {"say \"hi\", \\N\\",
                                          "two\nlines",
                                          "<script>&amp;</script>",
                                          "caf\xc3\xa9 \xe4\xb8\xad",
                                          "bad\xff",
                                          "@W1",
                                          "# 100%s: {x};",
                                          " ",
                                          long_name};
    memset(long_name, 'x', sizeof long_name - 1);
    for (size_t index = 0; index < sizeof hostile / sizeof *hostile; index++) {
        yk_kernel kernel = smooth;
        kernel.name = hostile[index];
        YK_TRY(yk_phase_begin(on->runtime, hostile[index]));
        YK_TRY(smooth_one(on, &kernel, (long)index, hostile[index]));
        YK_TRY(yk_phase_end(on->runtime));
    }
    return YK_OK;
}

/* The last phase is left open. */
static yk_status phases(const stage *on)
{
    if (yk_phase_end(on->runtime) != YK_ERROR_STATE ||
        yk_phase_begin(on->runtime, NULL) != YK_ERROR_ARGUMENT)
        return yk_fail(YK_ERROR_KERNEL, "a bad phase was accepted");
    YK_TRY(sweep(on, 0));
    YK_TRY(yk_phase_begin(on->runtime, "outer"));
    YK_TRY(yk_phase_begin(on->runtime, "inner"));
    YK_TRY(sweep(on, 1));
    YK_TRY(yk_phase_end(on->runtime));
    YK_TRY(yk_wait(on->runtime));
    YK_TRY(yk_trace_pause(on->runtime));
    YK_TRY(sweep(on, 2));
    YK_TRY(yk_trace_resume(on->runtime));
    return sweep(on, 3);
}

static yk_status sweeps(const stage *on)
{
    for (long pass = 0; pass < on->count; pass++) {
        YK_TRY(sweep(on, pass));
        YK_TRY(yk_wait(on->runtime));
    }
    return YK_OK;
}

/* Each has a name of its own. */
static yk_status tasks(const stage *on)
{
    for (long index = 0; index < on->count; index++) {
        char name[32];
        snprintf(name, sizeof name, "task %ld", index);
        YK_TRY(smooth_one(on, &smooth, index, name));
    }
    return YK_OK;
}

/* No file can grow past a megabyte, as on a disk that fills up during the run. */
static yk_status cramped(const stage *on)
{
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20});
    return tasks(on);
}

/* The trace outgrows the largest file allowed, and the signal for that ends the process. */
static yk_status killed(const stage *on)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
    return tasks(on);
}

/* The same without the signal, as on a disk that fills up at the end. */
static yk_status full(const stage *on)
{
    signal(SIGXFSZ, SIG_IGN);
    return killed(on);
}

static yk_status killed_early(const stage *on)
{
    YK_TRY(sweeps(on));
    raise(SIGKILL);
    return YK_OK;
}

static yk_status failed_set_up(const stage *on)
{
    YK_TRY(yk_trace_pause(on->runtime));
    YK_TRY(sweeps(on));
    return yk_fail(YK_ERROR_ARGUMENT, "the input is bad");
}

static yk_status return_status(const yk_view *views, void *status)
{
    (void)views;
    return status ? yk_fail(*(const yk_status *)status, "it was meant to") : YK_OK;
}

static yk_status labels(const stage *on)
{
    static const yk_mode modes[] = {YK_OUT, YK_IN, YK_IN, YK_INOUT};
    for (size_t index = 0; index < sizeof modes / sizeof *modes; index++) {
        YK_TRY(YK_CALL(on->runtime, return_status, NULL, yk_depend(modes[index], on)));
        YK_TRY(yk_wait(on->runtime));
    }
    return YK_OK;
}

/* The last rank fails, after some sweeps. */
static yk_status failure(const stage *on)
{
    static yk_status status = YK_ERROR_KERNEL;
    YK_TRY(sweeps(on));
    YK_TRY(YK_CALL(on->runtime, return_status, &status,
                   yk_inout(yk_tile(on->rows[0], YK_BOX({LENGTH - 1, LENGTH})))));
    YK_TRY(sweep(on, 0));
    return yk_wait(on->runtime);
}

/* Rank 1 then never shuts down. */
static yk_status desertion(const stage *on)
{
    const yk_status status = failure(on);
    while (yk_rank(on->runtime) == 1)
        pause();
    return status;
}

static yk_status play(stage *on, const char *name)
{
    static const struct {
        const char *name;
        yk_status (*play)(const stage *on);
    } scenes[] = {{"names", names},
                  {"phases", phases},
                  {"sweeps", sweeps},
                  {"tasks", tasks},
                  {"cramped", cramped},
                  {"labels", labels},
                  {"failure", failure},
                  {"desertion", desertion},
                  {"killed", killed},
                  {"full", full},
                  {"killed-early", killed_early},
                  {"failed-set-up", failed_set_up}};
    for (int row = 0; row < 2; row++) {
        YK_TRY(yk_array_create(on->runtime, &on->rows[row], YK_F64, YK_SHAPE(LENGTH)));
        YK_TRY(yk_array_set_periodic(on->rows[row], 0));
    }
    for (size_t index = 0; index < sizeof scenes / sizeof *scenes; index++)
        if (strcmp(name, scenes[index].name) == 0)
            return scenes[index].play(on);
    return yk_fail(YK_ERROR_ARGUMENT, "there is no scene '%s'", name);
}

static bool succeeded(const char *what, yk_status status)
{
    if (status != YK_OK)
        printf("%s: %s: %s\n", what, yk_status_text(status), yk_error_message());
    return status == YK_OK;
}

int main(int argc, char **argv)
{
    stage on = {.count = argc > 2 ? strtol(argv[2], NULL, 10) : 3};
    setvbuf(stdout, NULL, _IOLBF, 0);
    setlocale(LC_ALL, "");
    if (argc < 2 || !succeeded("start", yk_init(&on.runtime, NULL)))
        return EXIT_FAILURE;
    const bool played = succeeded("scene", play(&on, argv[1]));
    /* The trace must not follow the working folder. */
    if (chdir("/") != 0 || !succeeded("shutdown", yk_shutdown(on.runtime)) || !played)
        return EXIT_FAILURE;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld kB, one half is %.1f\n", usage.ru_maxrss, 0.5);
    return EXIT_SUCCESS;
}
