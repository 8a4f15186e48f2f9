#include "trace/summary.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* A summary must stay short, so kernels and workers beyond these limits are merged into common
 * rows. */
enum {
    MOST_KERNELS_SHOWN = 10,
    MOST_WORKERS_SHOWN = 8,
    WIDEST_NAME = 32
};

static const char *const category_names[YK_CATEGORIES] = {
    "kernel", "copy",    "allocate", "transfer", "combine", "move", "sync",
    "send",   "receive", "wait",     "build",    "phase",   "share"};

const char *yk_category_name(yk_category category)
{
    return category_names[category];
}

yk_category yk_category_find(const char *name)
{
    yk_category category = YK_SLICE_KERNEL;
    while (category < YK_CATEGORIES && strcmp(name, category_names[category]) != 0)
        category++;
    return category;
}

const char *yk_optimisation_name(yk_optimisation_kind kind)
{
    static const char *const names[YK_OPTIMISATIONS] = {"tiled", "fused", "specialised"};
    return names[kind];
}

yk_verdict yk_optimisation_verdict(const yk_summary_loop *loop, yk_optimisation_kind kind,
                                   int rank_count)
{
    const int ranks = loop->ranks[kind];
    char where[40] = "";
    if (ranks > 0 && ranks < rank_count)
        snprintf(where, sizeof where, " on %d of %d ranks", ranks, rank_count);
    yk_verdict made;
    snprintf(made.text, sizeof made.text, "%s%.16s%s%s%.255s", ranks > 0 ? "" : "not ",
             yk_optimisation_name(kind), where, loop->details[kind][0] ? ": " : "",
             loop->details[kind]);
    return made;
}

typedef struct tally {
    double seconds, iterations, bytes;
    uint64_t count;
} tally;

typedef struct kernel_row {
    char *name;
    tally all, *by_worker;
} kernel_row;

typedef struct worker_row {
    char *name, *kind;
    int same_as;
    double busy_seconds;
} worker_row;

/* The length of a union of intervals that come in order of their start. */
typedef struct coverage {
    int64_t until, length;
} coverage;

typedef struct rank_row {
    coverage computing, receiving, either;
} rank_row;

struct yk_summary {
    char *scheduler;
    bool simulated;
    int rank_count, worker_count, kernel_count;
    int thread_count; /* the workers, less the accelerators' cores */
    rank_row *ranks;
    worker_row *workers;
    kernel_row *kernels;
    tally by_category[YK_CATEGORIES];
    double hidden_seconds;
    int64_t end;
};

yk_summary *yk_summary_create(const char *scheduler, int ranks, bool simulated)
{
    yk_summary *summary = calloc(1, sizeof *summary);
    if (!summary)
        return NULL;
    *summary = (yk_summary){.scheduler = strdup(scheduler),
                            .simulated = simulated,
                            .rank_count = ranks,
                            .ranks = ranks > 0 ? calloc((size_t)ranks, sizeof(rank_row)) : NULL};
    if (summary->scheduler && summary->ranks)
        return summary;
    yk_summary_destroy(summary);
    return NULL;
}

void yk_summary_destroy(yk_summary *summary)
{
    if (!summary)
        return;
    for (int index = 0; index < summary->worker_count; index++) {
        free(summary->workers[index].name);
        free(summary->workers[index].kind);
    }
    for (int index = 0; index < summary->kernel_count; index++) {
        free(summary->kernels[index].name);
        free(summary->kernels[index].by_worker);
    }
    free(summary->workers);
    free(summary->kernels);
    free(summary->ranks);
    free(summary->scheduler);
    free(summary);
}

/* ---- Adding up ---- */

bool yk_summary_add_worker(yk_summary *summary, const char *name, const char *kind, int same_as)
{
    if (summary->kernel_count > 0)
        return false;
    worker_row *rows =
        realloc(summary->workers, ((size_t)summary->worker_count + 1) * sizeof *rows);
    if (!rows)
        return false;
    summary->workers = rows;
    const bool is_core = same_as != summary->worker_count;
    summary->thread_count += !is_core;
    worker_row *row = &rows[summary->worker_count++];
    *row = (worker_row){strdup(name), strdup(is_core ? "host core" : kind), same_as, 0};
    return row->name && row->kind;
}

static kernel_row *find_kernel(yk_summary *summary, const char *name)
{
    for (int index = 0; index < summary->kernel_count; index++)
        if (strcmp(summary->kernels[index].name, name) == 0)
            return &summary->kernels[index];
    kernel_row *rows =
        realloc(summary->kernels, ((size_t)summary->kernel_count + 1) * sizeof *rows);
    if (!rows)
        return NULL;
    summary->kernels = rows;
    const kernel_row row = {.name = strdup(name),
                            .by_worker = calloc((size_t)summary->worker_count, sizeof(tally))};
    if (!row.name || !row.by_worker) {
        free(row.name);
        free(row.by_worker);
        return NULL;
    }
    rows[summary->kernel_count] = row;
    return &rows[summary->kernel_count++];
}

static void add_tally(tally *total, tally more)
{
    total->seconds += more.seconds;
    total->iterations += more.iterations;
    total->bytes += more.bytes;
    total->count += more.count;
}

static void cover(coverage *covered, const yk_summary_slice *slice)
{
    if (slice->end <= covered->until)
        return;
    covered->length += slice->end - yk_max(slice->start, covered->until);
    covered->until = slice->end;
}

static bool add_to_worker(yk_summary *summary, const yk_summary_slice *slice, tally own)
{
    if (slice->worker < 0 || slice->worker >= summary->worker_count)
        return false;
    if (slice->category != YK_SLICE_TRANSFER)
        summary->workers[slice->worker].busy_seconds += own.seconds;
    if (slice->category != YK_SLICE_KERNEL && slice->bytes == 0)
        return true;
    kernel_row *kernel = find_kernel(summary, slice->kernel ? slice->kernel : "(results)");
    if (!kernel)
        return false;
    if (slice->category != YK_SLICE_KERNEL)
        own = (tally){.bytes = own.bytes};
    add_tally(&kernel->all, own);
    add_tally(&kernel->by_worker[slice->worker], own);
    return true;
}

bool yk_summary_add(yk_summary *summary, const yk_summary_slice *slice)
{
    if (slice->category >= YK_SHARE_COUNTER)
        return true;
    if (slice->rank < 0 || slice->rank >= summary->rank_count)
        return false;
    const tally own = {1e-9 * (double)(slice->end - slice->start), (double)slice->iterations,
                       (double)slice->bytes, 1};
    if (slice->category != YK_SLICE_COPY || slice->bytes > 0)
        add_tally(&summary->by_category[slice->category], own);
    summary->hidden_seconds += 1e-9 * (double)slice->hidden;
    summary->end = yk_max(summary->end, slice->end);
    if (slice->category == YK_SLICE_KERNEL || slice->category == YK_SLICE_RECEIVE) {
        rank_row *rank = &summary->ranks[slice->rank];
        cover(slice->category == YK_SLICE_KERNEL ? &rank->computing : &rank->receiving, slice);
        cover(&rank->either, slice);
    }
    return slice->category > YK_SLICE_TRANSFER || add_to_worker(summary, slice, own);
}

/* ---- Printing ---- */

typedef struct text {
    char text[64];
} text;

static text bytes_text(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    int unit = 0;
    for (; bytes >= 1000 && unit < 4; unit++)
        bytes /= 1000;
    text made;
    snprintf(made.text, sizeof made.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return made;
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static bool folds_workers(const yk_summary *summary)
{
    return summary->thread_count > MOST_WORKERS_SHOWN;
}

static bool share_a_row(const yk_summary *summary, int one, int other)
{
    return folds_workers(summary)
               ? strcmp(summary->workers[one].kind, summary->workers[other].kind) == 0
               : one == other;
}

/* The number of workers in the row that starts with `worker`, or 0 if no row starts with it. */
static int row_size(const yk_summary *summary, int worker)
{
    int size = 0;
    for (int other = 0; other < summary->worker_count; other++) {
        if (other < worker && share_a_row(summary, worker, other))
            return 0;
        size += share_a_row(summary, worker, other);
    }
    return size;
}

static text row_name(const yk_summary *summary, int worker)
{
    text made;
    if (folds_workers(summary))
        snprintf(made.text, sizeof made.text, "%d x %.32s", row_size(summary, worker),
                 summary->workers[worker].kind);
    else
        snprintf(made.text, sizeof made.text, "%s", summary->workers[worker].name);
    return made;
}

static void print_kernel(const yk_summary *summary, const kernel_row *kernel, int width, FILE *file)
{
    const char *name = kernel->name;
    for (int worker = 0; worker < summary->worker_count; worker++) {
        if (row_size(summary, worker) == 0)
            continue;
        tally row = {0};
        for (int other = worker; other < summary->worker_count; other++)
            if (share_a_row(summary, worker, other))
                add_tally(&row, kernel->by_worker[other]);
        if (row.count == 0 && row.bytes == 0)
            continue;
        fprintf(file, "%-*s  %-14s ", width, name, row_name(summary, worker).text);
        if (row.count > 0)
            fprintf(file, "%9" PRIu64 " %10.6f %6.1f%%", row.count, row.seconds,
                    percent(row.iterations, kernel->all.iterations));
        else
            fprintf(file, "%28s", "");
        fprintf(file, " %10s\n", bytes_text(row.bytes).text);
        name = "";
    }
}

/* A kernel's position in the table: the longest first, and in order of appearance among equals. */
static int place_of(const yk_summary *summary, int kernel)
{
    const double own = summary->kernels[kernel].all.seconds;
    int place = 0;
    for (int other = 0; other < summary->kernel_count; other++) {
        const double seconds = summary->kernels[other].all.seconds;
        place += seconds > own || (seconds == own && other < kernel);
    }
    return place;
}

static void print_kernels(const yk_summary *summary, FILE *file)
{
    const kernel_row *shown[MOST_KERNELS_SHOWN] = {0};
    tally rest = {0};
    int width = (int)strlen("kernel");
    for (int kernel = 0; kernel < summary->kernel_count; kernel++) {
        const kernel_row *row = &summary->kernels[kernel];
        const int place = place_of(summary, kernel);
        if (place < MOST_KERNELS_SHOWN) {
            shown[place] = row;
            width = (int)yk_clamp((int64_t)strlen(row->name), width, WIDEST_NAME);
        } else {
            add_tally(&rest, row->all);
        }
    }
    fprintf(file, "\n%-*s  %-14s %9s %10s %7s %10s\n", width, "kernel", "device", "launches",
            "seconds", "share", "moved");
    for (int place = 0; place < MOST_KERNELS_SHOWN && shown[place]; place++)
        print_kernel(summary, shown[place], width, file);
    if (summary->kernel_count > MOST_KERNELS_SHOWN)
        fprintf(file, "%-*s  %-14s %9" PRIu64 " %10.6f %7s %10s\n", width, "others", "all",
                rest.count, rest.seconds, "", bytes_text(rest.bytes).text);
}

/* An accelerator's worker is also busy while it computes on its core. */
static double thread_seconds(const yk_summary *summary, int worker)
{
    double seconds = 0;
    for (int other = 0; other < summary->worker_count; other++)
        if (summary->workers[other].same_as == worker)
            seconds += summary->workers[other].busy_seconds;
    return seconds;
}

static void print_workers(const yk_summary *summary, FILE *file)
{
    double all = 0, most = 0;
    fprintf(file, "\n%-14s %12s %11s\n", "device", "busy seconds", "of the run");
    for (int worker = 0; worker < summary->worker_count; worker++) {
        const double own = thread_seconds(summary, worker);
        all += own;
        most = own > most ? own : most;
        const int size = row_size(summary, worker);
        if (size == 0)
            continue;
        double busy = 0;
        for (int other = worker; other < summary->worker_count; other++)
            busy += share_a_row(summary, worker, other) ? summary->workers[other].busy_seconds : 0;
        fprintf(file, "%-14s %12.6f %10.1f%%\n", row_name(summary, worker).text, busy,
                percent(busy / size, 1e-9 * (double)summary->end));
    }
    fprintf(file, "\nload balance  %.1f%% (the mean busy time over the longest)\n",
            percent(all, most * summary->thread_count));
}

/* A message is hidden while its receiver runs some kernel. */
static void print_messages(const yk_summary *summary, FILE *file)
{
    double seconds = 0, exposed = 0;
    for (const rank_row *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        seconds += 1e-9 * (double)rank->receiving.length;
        exposed += 1e-9 * (double)(rank->either.length - rank->computing.length);
    }
    const tally *sent = &summary->by_category[YK_SLICE_SEND];
    fprintf(file, "messages      %s in %" PRIu64 ": %.6f s hidden, %.6f s exposed\n",
            bytes_text(sent->bytes).text, sent->count, seconds > exposed ? seconds - exposed : 0,
            exposed);
}

static void print_movement(const yk_summary *summary, FILE *file)
{
    tally moved = summary->by_category[YK_SLICE_COPY];
    add_tally(&moved, summary->by_category[YK_SLICE_TRANSFER]);
    moved.bytes += summary->by_category[YK_SLICE_KERNEL].bytes;
    const double hidden = summary->hidden_seconds;
    fprintf(file, "transfers     %s in %" PRIu64 ": %.6f s hidden, %.6f s exposed\n",
            bytes_text(moved.bytes).text, moved.count, hidden,
            moved.seconds > hidden ? moved.seconds - hidden : 0);
    if (summary->rank_count > 1)
        print_messages(summary, file);
}

static void print_loop(const yk_summary *summary, const yk_summary_loop *loop, int width,
                       FILE *file)
{
    for (yk_optimisation_kind kind = 0; kind < YK_OPTIMISATIONS; kind++)
        fprintf(file, "%-*s  %s\n", width, kind == 0 ? loop->kernel : "",
                yk_optimisation_verdict(loop, kind, summary->rank_count).text);
}

/* A loop that ran only while the recording was paused is left out. One that was fused into another
 * may have no launch of its own. */
static bool is_shown(const yk_summary *summary, const yk_summary_loop *loop)
{
    for (int kernel = 0; kernel < summary->kernel_count; kernel++)
        if (strcmp(summary->kernels[kernel].name, loop->kernel) == 0)
            return true;
    return loop->ranks[YK_FUSED] > 0;
}

static void print_loops(const yk_summary *summary, const yk_summary_loop *loops, size_t count,
                        FILE *file)
{
    int width = 0;
    for (size_t index = 0; index < count; index++)
        if (is_shown(summary, &loops[index]))
            width = (int)yk_max(width, yk_clamp((int64_t)strlen(loops[index].kernel),
                                                (int64_t)strlen("loop"), WIDEST_NAME));
    if (width > 0)
        fprintf(file, "\n%-*s  on cores\n", width, "loop");
    for (size_t index = 0; index < count; index++)
        if (is_shown(summary, &loops[index]))
            print_loop(summary, &loops[index], width, file);
}

void yk_summary_print(const yk_summary *summary, const yk_summary_loop *loops, size_t loop_count,
                      FILE *file)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), users = uselocale(plain);
    fprintf(file, "Yoke: %.6f %sseconds under %s, on %d worker%s", 1e-9 * (double)summary->end,
            summary->simulated ? "simulated " : "", summary->scheduler, summary->thread_count,
            summary->thread_count == 1 ? "" : "s");
    if (summary->rank_count > 1)
        fprintf(file, " in %d ranks", summary->rank_count);
    fputc('\n', file);
    if (summary->kernel_count > 0)
        print_kernels(summary, file);
    print_workers(summary, file);
    print_movement(summary, file);
    const tally *builds = &summary->by_category[YK_SLICE_BUILD];
    if (builds->count > 0)
        fprintf(file, "builds        %" PRIu64 " in %.6f s\n", builds->count, builds->seconds);
    print_loops(summary, loops, loop_count, file);
    uselocale(users);
    if (plain)
        freelocale(plain);
}
