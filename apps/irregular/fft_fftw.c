#include "irregular/fft_fftw.h"

#include <yoke.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    FORWARD = -1,
    ESTIMATE = 1 << 6, /* plans by no timing, so every run rounds alike */
    ALIGNMENT = 64,
    BATCH = 8 /* lines that are copied together, so that a cache line is read once */
};

/* What FFTW 3 exports. With these declarations, the build does not need its header. */
static struct {
    void *(*fftw_plan_dft)(int rank, const int *sides, double complex *from, double complex *to,
                           int sign, unsigned flags);
    void (*fftw_execute_dft)(void *plan, double complex *from, double complex *to);
    void (*fftw_destroy_plan)(void *plan);
    int (*fftw_alignment_of)(double complex *values);
} loaded;

/* Plans last as long as the process. */
typedef struct line_plan {
    int64_t length;
    void *plan;
    struct line_plan *next;
} line_plan;

static line_plan *line_plans;

static yk_status find_function(void *library, const char *name, void *pointer)
{
    void *address = library != NULL ? dlsym(library, name) : NULL;
    memcpy(pointer, &address, sizeof address);
    if (address == NULL)
        return yk_fail(YK_ERROR_DEVICE,
                       "fft needs FFTW, unless it has --no-fftw and --no-verify: %s", dlerror());
    return YK_OK;
}

#define FIND(library, name) find_function(library, #name, &loaded.name)

static yk_status load(void)
{
    if (loaded.fftw_alignment_of != NULL)
        return YK_OK;
    void *library = dlopen("libfftw3.so.3", RTLD_NOW);
    YK_TRY(FIND(library, fftw_plan_dft));
    YK_TRY(FIND(library, fftw_execute_dft));
    YK_TRY(FIND(library, fftw_destroy_plan));
    return FIND(library, fftw_alignment_of);
}

/* A whole number of cache lines, and odd, so that the lines of a batch share no cache set. */
static int64_t padded(int64_t length)
{
    const int64_t per_cache_line = ALIGNMENT / sizeof(double complex);
    return ((length + per_cache_line - 1) / per_cache_line | 1) * per_cache_line;
}

static double complex *allocate_lines(int64_t length, int64_t count)
{
    return aligned_alloc(ALIGNMENT, (size_t)(count * padded(length)) * sizeof(double complex));
}

static void *find_plan(int64_t length)
{
    for (const line_plan *known = line_plans; known != NULL; known = known->next)
        if (known->length == length)
            return known->plan;
    return NULL;
}

yk_status fft_fftw_prepare(int64_t length)
{
    YK_TRY(load());
    if (find_plan(length) != NULL)
        return YK_OK;
    line_plan *made = malloc(sizeof *made);
    double complex *lines = allocate_lines(length, 2);
    void *plan = made != NULL && lines != NULL
                     ? loaded.fftw_plan_dft(1, &(int){(int)length}, lines, lines + padded(length),
                                            FORWARD, ESTIMATE)
                     : NULL;
    free(lines);
    if (plan == NULL) {
        free(made);
        return yk_fail(YK_ERROR_MEMORY, "no memory for FFTW's plan");
    }
    *made = (line_plan){length, plan, line_plans};
    line_plans = made;
    return YK_OK;
}

static fft_lines from_line(fft_lines lines, int64_t line)
{
    lines.first += line * lines.spacing;
    return lines;
}

static void copy_lines(int64_t length, int64_t count, fft_lines from, fft_lines to)
{
    for (int64_t n = 0; n < length; n++)
        for (int64_t line = 0; line < count; line++)
            to.first[line * to.spacing + n * to.stride] =
                from.first[line * from.spacing + n * from.stride];
}

static void execute(void *plan, int64_t count, fft_lines from, fft_lines to)
{
    for (int64_t line = 0; line < count; line++)
        loaded.fftw_execute_dft(plan, from_line(from, line).first, from_line(to, line).first);
}

/* FFTW tells addresses apart modulo an element's 16 bytes, so the first line speaks for all. */
static bool is_as_planned(fft_lines lines)
{
    return lines.stride == 1 && loaded.fftw_alignment_of(lines.first) == 0;
}

yk_status fft_fftw_lines(int64_t length, int64_t count, fft_lines from, fft_lines to)
{
    void *plan = find_plan(length);
    if (from.first != to.first && is_as_planned(from) && is_as_planned(to)) {
        execute(plan, count, from, to);
        return YK_OK;
    }
    const fft_lines before = {allocate_lines(length, 2 * BATCH), padded(length), 1};
    if (before.first == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for FFTW's lines");
    const fft_lines after = from_line(before, BATCH);
    for (int64_t line = 0; line < count; line += BATCH) {
        const int64_t lines = count - line < BATCH ? count - line : BATCH;
        copy_lines(length, lines, from_line(from, line), before);
        execute(plan, lines, before, after);
        copy_lines(length, lines, after, from_line(to, line));
    }
    free(before.first);
    return YK_OK;
}

yk_status fft_fftw_whole(const int64_t side[3], double complex *values)
{
    YK_TRY(load());
    const int sides[3] = {(int)side[0], (int)side[1], (int)side[2]};
    void *plan = loaded.fftw_plan_dft(3, sides, values, values, FORWARD, ESTIMATE);
    if (plan == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for FFTW's plan");
    loaded.fftw_execute_dft(plan, values, values);
    loaded.fftw_destroy_plan(plan);
    return YK_OK;
}
