#include "print.h"

#include "base/status.h"
#include "output.h"

#include <string.h>

enum {
    LINE_WIDTH = 100,
    MOST_RANKED = 5
};

static bool summarise(const trace *trace, yk_summary *summary)
{
    for (int worker = 0; worker < trace->worker_count; worker++)
        if (!yk_summary_add_worker(summary, trace->workers[worker].name,
                                   trace->workers[worker].kind, trace->workers[worker].same_as))
            return false;
    for (int index = 0; index < trace->slice_count; index++) {
        const trace_slice *slice = &trace->slices[index];
        const yk_summary_slice brief = {
            .category = slice->category,
            .rank = slice->rank,
            .worker = slice->worker,
            .kernel = slice->kernel != TRACE_NONE ? trace->kernels.items[slice->kernel] : NULL,
            .start = slice->start,
            .end = slice->end,
            .hidden = slice->hidden,
            .iterations = (uint64_t)slice->iterations,
            .bytes = (uint64_t)slice->bytes};
        if (!yk_summary_add(summary, &brief))
            return false;
    }
    return true;
}

static yk_status print_summary(const trace *trace, FILE *file)
{
    yk_summary *summary = yk_summary_create(trace->scheduler, trace->rank_count, trace->simulated);
    const bool made = summary != NULL && summarise(trace, summary);
    if (made)
        yk_summary_print(summary, trace->loops, (size_t)trace->loop_count, file);
    yk_summary_destroy(summary);
    return made ? YK_OK : YK_OUT_OF_MEMORY();
}

static void print_losses(const analysis *analysis, FILE *file)
{
    const losses *losses = &analysis->losses;
    const graph_size graph = analysis->graph;
    fprintf(file, "\n%-24s %19s %19s\n", "time in", "all workers", "critical path");
    for (use use = 0; use < USES; use++)
        if (losses->total.of[use] > 0 || losses->path.of[use] > 0)
            fprintf(file, "%-24s %10.6f s %5.1f%% %10.6f s %5.1f%%\n", use_name(use),
                    1e-9 * (double)losses->total.of[use], 100 * ledger_share(&losses->total, use),
                    1e-9 * (double)losses->path.of[use], 100 * ledger_share(&losses->path, use));
    if (graph.longest_chain > 0)
        fprintf(file, "parallelism   %.1f (the kernels' time over their longest chain)\n",
                (double)graph.work / (double)graph.longest_chain);
}

static void print_ranking(const analysis *analysis, FILE *file)
{
    fprintf(file, "\n%5s %7s %11s %12s  %s\n", "cost", "length", "dependency", "concurrency",
            "kernel to split next");
    for (int place = 0; place < analysis->ranking.count && place < MOST_RANKED; place++) {
        const tareador_cost *cost = &analysis->ranking.items[place];
        fprintf(file, "%5.2f %7.2f %11.2f %12.2f  %s\n", cost->total, cost->normalised[COST_LENGTH],
                cost->normalised[COST_DEPENDENCY], cost->normalised[COST_CONCURRENCY],
                analysis->trace->kernels.items[cost->kernel]);
    }
}

static void print_wrapped(const char *prefix, const char *text, FILE *file)
{
    const size_t indent = strlen(prefix);
    size_t column = indent;
    fputs(prefix, file);
    while (*text != '\0') {
        const size_t length = strcspn(text + 1, " ") + 1;
        const bool breaks = column > indent && column + length > LINE_WIDTH;
        if (breaks) {
            fprintf(file, "\n%*s", (int)indent, "");
            column = indent;
        }
        column += fwrite(text + breaks, 1, length - breaks, file);
        text += length;
    }
    fputc('\n', file);
}

static void print_finding(const analysis *analysis, const finding *finding, FILE *file)
{
    fprintf(file, "\n%s (%.0f%%)\n", finding->title,
            100 * ledger_share(&analysis->losses.total, finding->use));
    print_wrapped("  ", finding->detail, file);
    for (int remedy = 0; remedy < finding->remedy_count; remedy++)
        print_wrapped("  - ", finding->remedies[remedy], file);
}

yk_status report_print(const analysis *analysis, FILE *file)
{
    YK_TRY(print_summary(analysis->trace, file));
    if (analysis->ranking.count > 0)
        print_losses(analysis, file);
    if (analysis->ranking.count > 1)
        print_ranking(analysis, file);
    if (analysis->trace->has_unknown_slices)
        fputs("\nSome slices are left out: this release does not know their category.", file);
    if (!analysis->trace->complete)
        fputs("\nThe trace is incomplete: the run failed, or records were lost.", file);
    fprintf(file, "\n%s.\n", analysis->verdict);
    for (int index = 0; index < analysis->finding_count; index++)
        print_finding(analysis, &analysis->findings[index], file);
    return YK_OK;
}
