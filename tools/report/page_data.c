#include "page_data.h"

#include "shares.h"

#include <stdlib.h>

enum {
    MOST_LOOPS = 12,
    MOST_COLUMNS = 240
};

typedef json_t *(*item_maker)(const void *source, int index);

static json_t *list_of(int count, item_maker make, const void *source)
{
    json_t *list = json_array();
    for (int index = 0; index < count; index++)
        if (json_array_append_new(list, make(source, index)) != 0) {
            json_decref(list);
            return NULL;
        }
    return list;
}

static json_t *make_text(const void *texts, int index)
{
    return json_string(((const char *const *)texts)[index]);
}

static json_t *make_time(const void *times, int index)
{
    return json_integer(((const int64_t *)times)[index]);
}

static json_t *make_real(const void *reals, int index)
{
    return json_real(((const double *)reals)[index]);
}

static json_t *make_use(const void *unused, int index)
{
    (void)unused;
    return json_string(use_name((use)index));
}

static json_t *make_category(const void *unused, int index)
{
    (void)unused;
    return json_string(yk_category_name((yk_category)index));
}

static json_t *make_ledger(const ledger *ledger)
{
    return list_of(USES, make_time, ledger->of);
}

static json_t *make_finding(const void *findings, int index)
{
    const finding *finding = (const struct finding *)findings + index;
    return json_pack("{si ss ss so}", "use", (int)finding->use, "title", finding->title, "detail",
                     finding->detail, "remedies",
                     list_of(finding->remedy_count, make_text, finding->remedies));
}

static json_t *make_lane(const void *lanes, int index)
{
    const trace_lane *lane = (const trace_lane *)lanes + index;
    return json_pack("{ss si si}", "name", lane->name, "rank", lane->rank, "worker", lane->worker);
}

static json_t *make_worker(const void *source, int index)
{
    const analysis *analysis = source;
    const trace_worker *worker = &analysis->trace->workers[index];
    return json_pack("{ss ss ss sb so}", "name", worker->name, "kind", worker->kind, "model",
                     worker->model, "repeated", worker->same_as != index, "spent",
                     make_ledger(&analysis->losses.workers[index].spent));
}

static json_t *make_kernel(const void *source, int index)
{
    const analysis *analysis = source;
    const kernel_account *kernel = &analysis->losses.kernels[index];
    return json_pack("{ss sI sI so}", "name", analysis->trace->kernels.items[index], "count",
                     (json_int_t)kernel->tasks + kernel->chunks, "onPath",
                     (json_int_t)kernel->on_path, "caused", make_ledger(&kernel->caused));
}

static json_t *make_cost(const void *costs, int index)
{
    const tareador_cost *cost = (const tareador_cost *)costs + index;
    return json_pack("{si so so sf}", "kernel", cost->kernel, "raw",
                     list_of(COSTS, make_real, cost->raw), "normalised",
                     list_of(COSTS, make_real, cost->normalised), "total", cost->total);
}

typedef struct chosen_loops {
    const trace *trace;
    int count, kernels[MOST_LOOPS + 1];
} chosen_loops;

/* Those with the most work, by insertion. */
static chosen_loops choose_loops(const analysis *analysis)
{
    const kernel_account *kernels = analysis->losses.kernels;
    chosen_loops chosen = {.trace = analysis->trace};
    for (int kernel = 0; kernel < analysis->trace->kernels.count; kernel++) {
        if (kernels[kernel].chunks == 0)
            continue;
        int place = chosen.count;
        for (; place > 0 && kernels[chosen.kernels[place - 1]].caused.of[USE_WORK] <
                                kernels[kernel].caused.of[USE_WORK];
             place--)
            chosen.kernels[place] = chosen.kernels[place - 1];
        chosen.kernels[place] = kernel;
        chosen.count += chosen.count < MOST_LOOPS;
    }
    return chosen;
}

static json_t *make_loop(const void *source, int index)
{
    const chosen_loops *chosen = source;
    loop_shares loop;
    json_t *made = NULL;
    if (shares_find(chosen->trace, chosen->kernels[index], MOST_COLUMNS, &loop) == YK_OK)
        made = json_pack(
            "{si si si so}", "kernel", chosen->kernels[index], "passes", loop.pass_count, "columns",
            loop.column_count, "shares",
            list_of(loop.column_count * chosen->trace->worker_count, make_real, loop.shares));
    free(loop.shares);
    return made;
}

static json_t *make_optimisations(const void *source, int index)
{
    const trace *trace = source;
    const yk_summary_loop *loop = &trace->loops[index];
    return json_pack("{ss s[sss]}", "name", loop->kernel, "verdicts",
                     yk_optimisation_verdict(loop, YK_TILED, trace->rank_count).text,
                     yk_optimisation_verdict(loop, YK_FUSED, trace->rank_count).text,
                     yk_optimisation_verdict(loop, YK_SPECIALISED, trace->rank_count).text);
}

static json_t *make_run(const trace *trace)
{
    return json_pack("{ss ss ss si sb sb sI}", "version", trace->version, "machine", trace->machine,
                     "scheduler", trace->scheduler, "ranks", trace->rank_count, "simulated",
                     trace->simulated, "complete", trace->complete, "span",
                     (json_int_t)(trace->end - trace->begin));
}

json_t *page_data(const analysis *analysis)
{
    const trace *trace = analysis->trace;
    const chosen_loops loops = choose_loops(analysis);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"run", make_run(trace)},
        {"verdict", json_string(analysis->verdict)},
        {"findings", list_of(analysis->finding_count, make_finding, analysis->findings)},
        {"uses", list_of(USES, make_use, NULL)},
        {"total", make_ledger(&analysis->losses.total)},
        {"path", make_ledger(&analysis->losses.path)},
        {"work", json_integer(analysis->graph.work)},
        {"longestChain", json_integer(analysis->graph.longest_chain)},
        {"workers", list_of(trace->worker_count, make_worker, analysis)},
        {"kernels", list_of(trace->kernels.count, make_kernel, analysis)},
        {"ranking", list_of(analysis->ranking.count, make_cost, analysis->ranking.items)},
        {"loops", list_of(loops.count, make_loop, &loops)},
        {"optimisations", list_of(trace->loop_count, make_optimisations, trace)},
        {"lanes", list_of(trace->lane_count, make_lane, trace->lanes)},
        {"categories", list_of(YK_CATEGORIES, make_category, NULL)},
        {"texts", list_of(trace->texts.count, make_text, trace->texts.items)},
    };
    json_t *data = json_object();
    bool whole = true;
    for (size_t index = 0; index < sizeof members / sizeof *members; index++)
        whole &= json_object_set_new(data, members[index].key, members[index].value) == 0;
    if (whole)
        return data;
    json_decref(data);
    return NULL;
}
