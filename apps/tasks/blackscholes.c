/* The prices of a book of European options, with a task for each block of them. */
#include "task_app.h"

#include <math.h>

/* Prices are below 100, and devices round exp, log and erfc each in their own way. */
static const double tolerance = 1e-11;

typedef struct blackscholes {
    task_app tasks;
    int64_t count;
    buffer terms, prices;
} blackscholes;

static yk_status configure(void *state, const app_settings *settings)
{
    blackscholes *b = state;
    b->tasks = (task_app){.blocks = 64, .steps = 6, .output = &b->prices};
    b->count = 2000000;
    YK_TRY(app_settings_integer(settings, "size", 1, TASK_APP_MAX_LENGTH, &b->count));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &b->tasks.steps));
    YK_TRY(task_app_read_blocks(&b->tasks, settings, b->count));
    YK_TRY(task_app_add(&b->tasks, &b->terms, "terms", YK_F64, YK_SHAPE(b->count, YK_TERM_COUNT)));
    return task_app_add(&b->tasks, &b->prices, "prices", YK_F64,
                        YK_SHAPE(b->count, YK_PRICE_COUNT));
}

/* The book opens with the worked examples of Hull's and Haug's textbooks, whose prices are known.
 */
static double term_of(int64_t option, int term)
{
    static const double examples[2][YK_TERM_COUNT] = {{42, 40, 0.1, 0.2, 0.5},
                                                      {60, 65, 0.08, 0.3, 0.25}};
    static const double least[YK_TERM_COUNT] = {10, 10, 0.01, 0.05, 0.1};
    static const double most[YK_TERM_COUNT] = {100, 100, 0.1, 0.6, 5};
    if (option < 2)
        return examples[option][term];
    return least[term] + (most[term] - least[term]) * (app_random(term, option) + 1) / 2;
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    blackscholes *b = state;
    YK_TRY(buffer_wrap(&b->terms, runtime));
    YK_TRY(buffer_wrap(&b->prices, runtime));
    if (yk_is_simulated())
        return YK_OK;
    for (int64_t option = 0; option < b->count; option++)
        for (int term = 0; term < YK_TERM_COUNT; term++)
            b->terms.f64[option * YK_TERM_COUNT + term] = term_of(option, term);
    return yk_kernel_prepare(runtime, yk_blackscholes_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const blackscholes *b = state;
    const task_app *tasks = &b->tasks;
    for (int64_t step = 0; step < tasks->steps; step++)
        for (int64_t block = 0; block < tasks->blocks; block++)
            YK_TRY(yk_blackscholes_task(runtime, tasks->target,
                                        task_app_block(tasks, b->count, block), b->terms.array,
                                        b->prices.array));
    return YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const blackscholes *b = state;
    double calls = 0, puts = 0;
    for (int64_t option = 0; option < b->count; option++) {
        calls += b->prices.f64[option * YK_PRICE_COUNT + YK_PRICE_OF_CALL];
        puts += b->prices.f64[option * YK_PRICE_COUNT + YK_PRICE_OF_PUT];
    }
    YK_TRY(app_result_set_real(result, "calls", calls));
    YK_TRY(app_result_set_real(result, "puts", puts));
    return app_result_set_real(result, "options_per_s",
                               (double)b->count * (double)b->tasks.steps / seconds);
}

static double normal(double x)
{
    return (1 + erf(x / sqrt(2))) / 2;
}

/* The textbook formula: a call for `sign` 1, a put for -1. The kernel gets its put by parity. */
static double price(const double *terms, double sign)
{
    const double s = terms[YK_TERM_SPOT], k = terms[YK_TERM_STRIKE], r = terms[YK_TERM_RATE];
    const double sigma = terms[YK_TERM_VOLATILITY], t = terms[YK_TERM_YEARS];
    const double d1 = (log(s / k) + (r + sigma * sigma / 2) * t) / (sigma * sqrt(t));
    const double d2 = d1 - sigma * sqrt(t);
    return sign * (s * normal(sign * d1) - k * exp(-r * t) * normal(sign * d2));
}

static yk_status verify(void *state)
{
    const blackscholes *b = state;
    for (int64_t option = 0; option < b->count; option++) {
        const double *terms = &b->terms.f64[option * YK_TERM_COUNT];
        const int64_t row = option * YK_PRICE_COUNT;
        YK_TRY(buffer_expect(&b->prices, row + YK_PRICE_OF_CALL, price(terms, 1), tolerance));
        YK_TRY(buffer_expect(&b->prices, row + YK_PRICE_OF_PUT, price(terms, -1), tolerance));
    }
    return YK_OK;
}

static const app_option options[] = {
    {"size", "N", "options to price (default 2000000)"},
    {"blocks", "N", "tasks a step (default 64)"},
    {"steps", "N", "repeats (default 6)"},
    TASK_APP_TARGET_OPTION,
    {0},
};

const app app_blackscholes = {
    .name = "blackscholes",
    .summary = "the prices of European options, as tasks",
    TASK_APP_MEMBERS(blackscholes),
};
