#include "advice.h"

#include "output.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

/* A run with this much of its time in kernels has too little to gain for advice to be worth trying.
 */
static const double healthy_share = 0.85;
/* Beside the greatest loss, any of this size is reported. */
static const double notable_share = 0.10;
/* A task costs some microseconds, and tens on an accelerator, so that cannot explain much overhead
 * around longer ones than this. */
static const double small_nanoseconds = 200e3;

#define APPEND(text, ...) append(text, sizeof(text), __VA_ARGS__)

__attribute__((format(printf, 3, 4))) static void append(char *text, size_t size,
                                                         const char *format, ...)
{
    const size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

static void suggest(finding *finding, const char *remedy)
{
    finding->remedies[finding->remedy_count++] = remedy;
}

static void suggest_auto(const analysis *analysis, finding *finding)
{
    if (strcmp(analysis->trace->scheduler, "auto") != 0)
        suggest(finding,
                "Try `--sched auto` (`YOKE_SCHED=auto`), which learns what each worker and "
                "each transfer costs.");
}

static const char *kernel_name(const analysis *analysis, int kernel)
{
    return analysis->trace->kernels.items[kernel];
}

static int most_to_blame(const analysis *analysis, use use)
{
    int worst = TRACE_NONE;
    int64_t most = 0;
    for (int kernel = 0; kernel < analysis->trace->kernels.count; kernel++)
        if (analysis->losses.kernels[kernel].caused.of[use] > most) {
            most = analysis->losses.kernels[kernel].caused.of[use];
            worst = kernel;
        }
    return worst;
}

static double percent_caused(const analysis *analysis, const finding *finding)
{
    if (finding->kernel == TRACE_NONE)
        return 0;
    return 100 * (double)analysis->losses.kernels[finding->kernel].caused.of[finding->use] /
           (double)analysis->losses.total.of[finding->use];
}

static bool is_loop(const kernel_account *kernel)
{
    return kernel->chunks > kernel->tasks;
}

static void describe_workers(const analysis *analysis, finding *finding)
{
    const trace *trace = analysis->trace;
    const worker_account *workers = analysis->losses.workers;
    int awaited = 0, idlest = 0;
    for (int worker = 0; worker < trace->worker_count; worker++) {
        if (workers[worker].awaited > workers[awaited].awaited)
            awaited = worker;
        if (workers[worker].spent.of[USE_IMBALANCE] > workers[idlest].spent.of[USE_IMBALANCE])
            idlest = worker;
    }
    APPEND(finding->detail,
           "Workers sat idle while others computed: %s most of all, for %.0f%% of the span. The "
           "longest waits were for %s, and %.0f%% of the waiting was for '%s'.",
           trace->workers[idlest].name, 100 * ledger_share(&workers[idlest].spent, USE_IMBALANCE),
           trace->workers[awaited].name, percent_caused(analysis, finding),
           kernel_name(analysis, finding->kernel));
}

static void explain_uneven_split(const analysis *analysis, finding *finding)
{
    finding->cause = CAUSE_UNEVEN_SPLIT;
    APPEND(finding->title, "Imbalance: the loop '%s' is split unevenly",
           kernel_name(analysis, finding->kernel));
    describe_workers(analysis, finding);
    suggest_auto(analysis, finding);
    if (strcmp(analysis->trace->scheduler, "static") == 0)
        suggest(finding, "To stay with `static`, move work between the cores and the accelerators "
                         "with `--ratio` (`yk_ratio`).");
    else
        suggest(finding, "If a worker gets little or nothing, the loop may be too short to share: "
                         "give it more iterations, or use fewer `--devices`.");
    if (strcmp(analysis->trace->scheduler, "ws") != 0)
        suggest(finding,
                "If the iterations' cost changes from pass to pass, try `--sched ws`, which "
                "deals out small chunks as workers finish.");
    if (analysis->trace->rank_count > 1)
        suggest(finding,
                "Schedulers balance only within a rank. Between ranks, try another `--grid`, "
                "and check that they do not share cores.");
}

static void explain_long_chain(const analysis *analysis, finding *finding)
{
    const graph_size graph = analysis->graph;
    finding->cause = CAUSE_LONG_CHAIN;
    APPEND(finding->title, "Imbalance: too little can run beside '%s'",
           kernel_name(analysis, finding->kernel));
    APPEND(finding->detail,
           "The longest chain of dependent tasks takes %s of the %s of work, so no scheduler can "
           "keep more than %.1f of the %d workers busy. By Tareador's costs, split '%s' first.",
           format_time((double)graph.longest_chain).text, format_time((double)graph.work).text,
           (double)graph.work / (double)graph.longest_chain, analysis->losses.worker_count,
           kernel_name(analysis, analysis->ranking.items[0].kernel));
    suggest(finding,
            "Cut that kernel's tasks into smaller tiles, or submit it with `YK_FOR`, which "
            "splits it among the workers.");
    suggest(finding, "Look for false dependencies: a `yk_all` or a `yk_depend` where a smaller "
                     "`yk_tile` would do.");
}

static void explain_uneven_tasks(const analysis *analysis, finding *finding)
{
    finding->cause = CAUSE_UNEVEN_TASKS;
    APPEND(finding->title, "Imbalance: the tasks of '%s' are spread unevenly",
           kernel_name(analysis, finding->kernel));
    describe_workers(analysis, finding);
    APPEND(finding->detail, " The dependencies explain less than half of it.");
    suggest_auto(analysis, finding);
    if (strcmp(analysis->trace->scheduler, "auto") == 0)
        suggest(finding, "`auto` rests a device that does not pay. If that is the idle one, leave "
                         "it out of `--devices`.");
    suggest(finding,
            "Start long and urgent tasks first with `yk_priority`, and drop any `yk_target` "
            "or `yk_devices` that keeps workers out.");
    suggest(finding, "Submit more before you wait: `yk_wait` holds back all later tasks, and "
                     "`yk_wait_for_box` waits for less.");
}

static void explain_imbalance(const analysis *analysis, finding *finding)
{
    const int64_t unavoidable =
        analysis->graph.longest_chain * analysis->losses.worker_count - analysis->graph.work;
    if (is_loop(&analysis->losses.kernels[finding->kernel]))
        explain_uneven_split(analysis, finding);
    else if (unavoidable > analysis->losses.total.of[USE_IMBALANCE] / 2)
        explain_long_chain(analysis, finding);
    else
        explain_uneven_tasks(analysis, finding);
}

typedef struct traffic {
    int64_t count;
    double bytes, bytes_for_waits;
} traffic;

/* A transfer is no command, and tells of its submission only by the kernel's name. */
static bool is_for_a_wait(const trace_slice *slice)
{
    return slice->id > 0 ? slice->submission == 0 : slice->kernel == TRACE_NONE;
}

static traffic add_up(const trace *trace, yk_category category, yk_category other_category)
{
    traffic sum = {0};
    for (int index = 0; index < trace->slice_count; index++) {
        const trace_slice *slice = &trace->slices[index];
        if ((slice->category != category && slice->category != other_category) || slice->bytes == 0)
            continue;
        sum.count++;
        sum.bytes += (double)slice->bytes;
        if (is_for_a_wait(slice))
            sum.bytes_for_waits += (double)slice->bytes;
    }
    return sum;
}

static void title_data(const analysis *analysis, finding *finding, const char *bound)
{
    if (finding->kernel != TRACE_NONE)
        APPEND(finding->title, "%s: '%s' waits for its data", bound,
               kernel_name(analysis, finding->kernel));
    else
        APPEND(finding->title, "%s: the program waits for its results", bound);
}

static void explain_transfers(const analysis *analysis, finding *finding)
{
    const traffic moved = add_up(analysis->trace, YK_SLICE_COPY, YK_SLICE_TRANSFER);
    finding->cause = CAUSE_TRANSFERS;
    title_data(analysis, finding, "Transfer-bound");
    APPEND(finding->detail,
           "Workers spent %s copying or waiting for copies, against %s in "
           "kernels. In all, %s moved, in %" PRId64 " transfers.",
           format_time((double)analysis->losses.total.of[USE_TRANSFERS]).text,
           format_time((double)analysis->graph.work).text, format_bytes(moved.bytes).text,
           moved.count);
    if (moved.bytes_for_waits > 0)
        APPEND(finding->detail, " Of that, %s came back for waits and acquires.",
               format_bytes(moved.bytes_for_waits).text);
    suggest(finding, "Keep arrays on the devices between passes: drop a `yk_wait`, or use "
                     "`yk_wait_without_copying` or `yk_array_set_persistent`.");
    suggest(finding, "Ask for less data: `yk_own` or `yk_halo` rather than `yk_all`, and `out` for "
                     "what a kernel overwrites.");
    suggest_auto(analysis, finding);
    suggest(finding, "If a kernel does little with each byte, keep it on the cores with "
                     "`yk_devices(\"cpu\")`, or the whole run with `--devices cpu`.");
}

static void explain_messages(const analysis *analysis, finding *finding)
{
    const traffic sent = add_up(analysis->trace, YK_SLICE_SEND, YK_SLICE_SEND);
    finding->cause = CAUSE_MESSAGES;
    title_data(analysis, finding, "Message-bound");
    APPEND(finding->detail,
           "Workers waited %s for messages that were under way, against %s in kernels. The ranks "
           "sent %s in %" PRId64 " messages.",
           format_time((double)analysis->losses.total.of[USE_MESSAGES]).text,
           format_time((double)analysis->graph.work).text, format_bytes(sent.bytes).text,
           sent.count);
    suggest(finding, "Try `--overlap on` (`YOKE_OVERLAP=on`), so that the interior runs while the "
                     "halos travel.");
    suggest(finding,
            "Try another `--grid` (`YOKE_GRID`), fewer ranks, or a larger problem for each.");
    if (sent.bytes_for_waits > sent.bytes / 4)
        suggest(finding,
                "A wait gathers wrapped arrays on every rank; those from `yk_array_create` "
                "stay distributed.");
}

static void explain_small_tasks(const analysis *analysis, finding *finding)
{
    const kernel_account *kernel = &analysis->losses.kernels[finding->kernel];
    const int64_t count = kernel->tasks + kernel->chunks;
    const double mean = (double)kernel->caused.of[USE_WORK] / (double)count;
    const double overhead = (double)kernel->friction / (double)count;
    const char *noun = is_loop(kernel) ? "chunks" : "tasks";
    finding->cause = CAUSE_SMALL_TASKS;
    APPEND(finding->title, "Overhead: the %s of '%s' are too small", noun,
           kernel_name(analysis, finding->kernel));
    APPEND(finding->detail,
           "Its %" PRId64 " %s take %s on average, and the workers lose %s on each to planning, "
           "scheduling and waking. At about %s each, that would be a tenth.",
           count, noun, format_time(mean).text, format_time(overhead).text,
           format_time(9 * overhead).text);
    if (kernel->friction < kernel->caused.of[USE_OVERHEAD] / 2)
        APPEND(finding->detail,
               " A further %s went in long pauses, as when other processes take the cores.",
               format_time((double)(kernel->caused.of[USE_OVERHEAD] - kernel->friction)).text);
    if (!is_loop(kernel)) {
        suggest(finding, "Use larger tiles, so that there are fewer tasks.");
        suggest(finding, "If they are parts of one range, submit it with `YK_FOR`, which makes one "
                         "chunk for each worker.");
        return;
    }
    suggest(finding,
            "Do more in each pass: a larger range, or several loops fused into one kernel.");
    suggest(finding,
            "Do not wait or read a scalar after every pass; a kernel can take a Yoke scalar "
            "as a `value`.");
    suggest_auto(analysis, finding);
}

/* The small kernel with the most friction, if that of all small kernels would spoil the run's
 * health by itself. Long pauses are left out: on a loaded machine they strike kernels of any size.
 */
static int find_too_small(const analysis *analysis)
{
    const kernel_account *kernels = analysis->losses.kernels;
    int worst = TRACE_NONE;
    int64_t friction = 0;
    for (int kernel = 0; kernel < analysis->trace->kernels.count; kernel++) {
        const int64_t count = kernels[kernel].tasks + kernels[kernel].chunks;
        if ((double)kernels[kernel].caused.of[USE_WORK] >= (double)count * small_nanoseconds)
            continue;
        friction += kernels[kernel].friction;
        if (worst == TRACE_NONE || kernels[kernel].friction > kernels[worst].friction)
            worst = kernel;
    }
    return (double)friction > (1 - healthy_share) * (double)analysis->graph.work ? worst
                                                                                 : TRACE_NONE;
}

static void explain_overhead(const analysis *analysis, finding *finding)
{
    const int too_small = find_too_small(analysis);
    if (too_small != TRACE_NONE) {
        finding->kernel = too_small;
        explain_small_tasks(analysis, finding);
        return;
    }
    finding->cause = CAUSE_LATE_STARTS;
    APPEND(finding->title, "Overhead: work that was ready started late");
    APPEND(finding->detail,
           "The workers lost %s to planning, allocating, combining reductions and waking, which is "
           "more than tasks of this length explain.",
           format_time((double)analysis->losses.total.of[USE_OVERHEAD]).text);
    if (finding->kernel != TRACE_NONE)
        APPEND(finding->detail, " Of that, %.0f%% was for '%s'.", percent_caused(analysis, finding),
               kernel_name(analysis, finding->kernel));
    suggest(finding,
            "Check that nothing else uses these cores, or leave one free with `--devices`.");
    suggest(finding,
            "If the run is short, record more passes: the first ones allocate and measure.");
    suggest(finding, "A scheduler may hold tasks back for a better worker; `yoke compare` shows "
                     "whether another does better.");
}

static void explain_builds(const analysis *analysis, finding *finding)
{
    finding->cause = CAUSE_BUILDS;
    APPEND(finding->title, "Builds: the workers wait for the compiler");
    APPEND(finding->detail, "Building kernels for the accelerators held the run up for %s.",
           format_time((double)analysis->losses.path.of[USE_BUILDS]).text);
    if (finding->kernel != TRACE_NONE)
        APPEND(finding->detail, " The slowest to build was '%s'.",
               kernel_name(analysis, finding->kernel));
    suggest(finding, "It happens once in a run. Call `yk_kernel_prepare` before the part that you "
                     "time.");
}

static void explain_program(const analysis *analysis, finding *finding)
{
    finding->cause = CAUSE_PROGRAM;
    finding->kernel = TRACE_NONE;
    APPEND(finding->title, "Serial code: the workers wait for the program to submit");
    APPEND(finding->detail,
           "The program's own code, between its calls to Yoke, takes %s of the critical path.",
           format_time((double)analysis->losses.path.of[USE_PROGRAM]).text);
    suggest(finding,
            "Turn that code into loops, or into host tasks with `YK_CALL`, which run beside "
            "the kernels.");
    suggest(finding, "Submit the next work before that code, and wait after it.");
}

static void add_finding(analysis *analysis, use use)
{
    static void (*const explain[USES])(const struct analysis *, finding *) = {
        [USE_IMBALANCE] = explain_imbalance, [USE_TRANSFERS] = explain_transfers,
        [USE_MESSAGES] = explain_messages,   [USE_OVERHEAD] = explain_overhead,
        [USE_BUILDS] = explain_builds,       [USE_PROGRAM] = explain_program};
    finding *finding = &analysis->findings[analysis->finding_count++];
    *finding = (struct finding){.use = use, .kernel = most_to_blame(analysis, use)};
    explain[use](analysis, finding);
}

static use greatest_loss(const ledger *ledger)
{
    use greatest = USE_IMBALANCE;
    for (use each = USE_IMBALANCE; each < USES; each++)
        if (ledger->of[each] > ledger->of[greatest])
            greatest = each;
    return greatest;
}

void advise(analysis *analysis)
{
    const ledger *total = &analysis->losses.total;
    const double working = ledger_share(total, USE_WORK);
    if (analysis->ranking.count == 0 || analysis->trace->end == analysis->trace->begin) {
        APPEND(analysis->verdict, "No work was recorded");
        return;
    }
    if (working >= healthy_share) {
        APPEND(analysis->verdict, "Healthy: the workers spent %.0f%% of their time in kernels",
               100 * working);
        return;
    }
    ledger unexplained = *total;
    use loss = greatest_loss(total);
    APPEND(analysis->verdict, "%.0f%% of the workers' time went to %s, and %.0f%% to kernels",
           100 * ledger_share(total, loss), use_name(loss), 100 * working);
    do {
        add_finding(analysis, loss);
        unexplained.of[loss] = -1;
        loss = greatest_loss(&unexplained);
    } while (unexplained.of[loss] > 0 && ledger_share(total, loss) >= notable_share);
}
