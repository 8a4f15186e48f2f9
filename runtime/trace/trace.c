/* At the end, rank 0 first collects a header from every rank, and then asks each rank in turn for
 * its journal. After a failure a rank may never send its header, so the transport times out. Ranks
 * that did answer wait for the final result, since mpirun would end rank 0 once any of them had
 * exited. */
#include "trace/trace.h"

#include "base/numbers.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct outcome {
    yk_status status;
    char message[512];
} outcome;

/* What a rank tells rank 0 before sending its journal. */
typedef struct rank_header {
    yk_traced_machine machine;
    yk_clock_map clock;
    int64_t began;
    uint64_t loop_count, journal_bytes;
    outcome recording;
} rank_header;

typedef struct journal_request {
    bool send_journal; /* false in the last request */
    outcome writing;
} journal_request;

/* One message of a journal. Static, since a send that timed out may still point here. */
static char fragment[64 << 10];

/* ---- Starting ---- */

yk_status yk_trace_start(yk_trace *trace, const yk_transport *transport, const yk_machine *machine,
                         int rank, int rank_count, bool *records)
{
    const yk_output *output = &trace->output;
    struct {
        bool records, records_accesses;
    } wanted = {output->format || output->prints_summary,
                output->format && output->format->has_graph};
    /* Broadcast along a binary tree, since every run pays for this. */
    if (rank > 0)
        YK_TRY(transport->receive((rank - 1) / 2, &wanted, sizeof wanted, false));
    for (int child = 2 * rank + 1; child <= 2 * rank + 2 && child < rank_count; child++)
        YK_TRY(transport->send(child, &wanted, sizeof wanted));
    if (wanted.records && rank > 0)
        YK_TRY(yk_clock_measure(transport, &trace->first_sample));
    for (int other = 1; wanted.records && rank == 0 && other < rank_count; other++)
        YK_TRY(yk_clock_answer(transport, other));
    trace->recorder = (yk_recorder){.machine = machine,
                                    .rank = rank,
                                    .rank_count = rank_count,
                                    .records_accesses = wanted.records_accesses,
                                    .journal.folder = output->folder};
    yk_recorder_start(&trace->recorder);
    *records = wanted.records;
    return YK_OK;
}

void yk_trace_clear(yk_trace *trace)
{
    yk_recorder_clear(&trace->recorder);
    yk_output_close(&trace->output);
    free(trace->loops.items);
}

/* ---- Every rank's part ---- */

/* Kernels of different files may have one name, and then share a row. */
void yk_trace_add_loop(yk_trace *trace, const char *kernel,
                       const yk_optimisation optimisations[YK_OPTIMISATIONS])
{
    yk_traced_loop added = {0}, *loop = &added;
    snprintf(added.kernel, sizeof added.kernel, "%s", yk_caption_of(kernel).text);
    YK_EACH(yk_traced_loop, known, trace->loops)
        if (strcmp(known->kernel, added.kernel) == 0)
            loop = known;
    bool is_known = false;
    for (int kind = 0; kind < YK_OPTIMISATIONS; kind++) {
        yk_optimisation *kept = &loop->optimisations[kind];
        if (!kept->applied && (optimisations[kind].applied || !kept->detail[0]))
            *kept = optimisations[kind];
        is_known |= kept->applied || kept->detail[0];
    }
    if (loop == &added && is_known)
        (void)YK_PUSH(trace->loops, added);
}

static rank_header header_of(const yk_trace *trace)
{
    const yk_recorder *recorder = &trace->recorder;
    rank_header own = {.machine = {.device_count = recorder->machine->device_count,
                                   .core_count = recorder->machine->core_count},
                       .began = recorder->began,
                       .loop_count = trace->loops.count,
                       .journal_bytes = yk_spill_file_size(&recorder->journal),
                       .recording.status = recorder->failure};
    gethostname(own.machine.host, sizeof own.machine.host - 1);
    snprintf(own.recording.message, sizeof own.recording.message,
             "the recording on rank %d stopped early: %s", recorder->rank, recorder->message);
    return own;
}

static yk_traced_device describe_device(const yk_device *device)
{
    yk_traced_device described = {.kind = device->info.kind};
    snprintf(described.name, sizeof described.name, "%s", device->name);
    snprintf(described.model, sizeof described.model, "%s", device->model);
    return described;
}

static size_t fragment_size(uint64_t offset, uint64_t total)
{
    return total - offset < sizeof fragment ? total - offset : sizeof fragment;
}

/* Unreadable bytes are sent as zeros, which rank 0 recognises as a damaged journal. */
static yk_status send_journal(const yk_trace *trace, const yk_transport *transport)
{
    const yk_recorder *recorder = &trace->recorder;
    for (int device = 0; device < recorder->machine->device_count; device++) {
        const yk_traced_device described = describe_device(&recorder->machine->devices[device]);
        YK_TRY(transport->send(0, &described, sizeof described));
    }
    YK_EACH(const yk_traced_loop, loop, trace->loops)
        YK_TRY(transport->send(0, loop, sizeof *loop));
    const uint64_t total = yk_spill_file_size(&recorder->journal);
    for (uint64_t offset = 0; offset < total; offset += sizeof fragment) {
        if (yk_spill_file_read(&recorder->journal, offset, fragment_size(offset, total),
                               fragment) != YK_OK)
            memset(fragment, 0, sizeof fragment);
        YK_TRY(transport->send(0, fragment, fragment_size(offset, total)));
    }
    return YK_OK;
}

static yk_status status_of(const outcome *given)
{
    return given->status == YK_OK ? YK_OK : YK_FAIL(given->status, "%s", given->message);
}

static yk_status report_to_first(const yk_trace *trace, const yk_transport *transport)
{
    rank_header own = header_of(trace);
    yk_clock_sample last;
    YK_TRY(yk_clock_measure(transport, &last));
    own.clock = yk_clock_map_between(trace->first_sample, last);
    YK_TRY(transport->send(0, &own, sizeof own));
    for (;;) {
        journal_request next;
        YK_TRY(transport->receive(0, &next, sizeof next, true));
        if (!next.send_journal)
            return status_of(&next.writing);
        YK_TRY(send_journal(trace, transport));
    }
}

/* ---- Rank 0's part ---- */

typedef struct gathering {
    yk_trace *trace;
    const yk_transport *transport;
    yk_timeline timeline;
    rank_header *headers; /* a rank that has not answered has no devices */
    int64_t origin;
    outcome first_failure;
} gathering;

/* Records the first failure, and returns whether `status` is YK_OK. After a failure, whatever was
 * gathered is still written. */
static bool note(gathering *all, yk_status status)
{
    if (status != YK_OK && all->first_failure.status == YK_OK) {
        all->first_failure.status = status;
        snprintf(all->first_failure.message, sizeof all->first_failure.message, "%s",
                 yk_error_message());
    }
    return status == YK_OK;
}

/* Runs even without memory for the headers, since the other ranks wait for it. */
static void collect_headers(gathering *all)
{
    all->origin = all->trace->recorder.began;
    for (int rank = 0; rank < all->trace->recorder.rank_count; rank++) {
        rank_header answer = header_of(all->trace);
        if (rank > 0 && !(note(all, yk_clock_answer(all->transport, rank)) &&
                          note(all, all->transport->receive(rank, &answer, sizeof answer, false))))
            continue;
        note(all, status_of(&answer.recording));
        all->origin = yk_min(all->origin, yk_clock_map_apply(&answer.clock, answer.began));
        if (all->headers)
            all->headers[rank] = answer;
    }
}

static int64_t on_trace_clock(const gathering *all, int rank, int64_t time)
{
    return yk_max(0, yk_clock_map_apply(&all->headers[rank].clock, time) - all->origin);
}

static yk_status read_journal(gathering *all, int rank, const yk_spill_file *journal)
{
    yk_cursor cursor = {.spill = journal, .end = yk_spill_file_size(journal)};
    const yk_frame *record = NULL;
    yk_status status = YK_OK;
    while (status == YK_OK && (status = yk_cursor_next(&cursor, &record)) == YK_OK && record) {
        yk_event event = yk_event_unpack(record);
        event.rank = rank;
        event.start = on_trace_clock(all, rank, event.start);
        event.end = yk_max(event.start, on_trace_clock(all, rank, event.end));
        event.called = on_trace_clock(all, rank, event.called);
        event.submitted = on_trace_clock(all, rank, event.submitted);
        event.returned = on_trace_clock(all, rank, event.returned);
        status = yk_timeline_add(&all->timeline, event);
    }
    free(cursor.window.items);
    return status;
}

/* Receives every message even if the journal cannot be stored, since the other rank waits for its
 * sends. */
static yk_status receive_journal(gathering *all, int rank, yk_spill_file *journal)
{
    const rank_header *answer = &all->headers[rank];
    const journal_request request = {.send_journal = true};
    YK_TRY(all->transport->send(rank, &request, sizeof request));
    for (int device = 0; device < answer->machine.device_count; device++)
        YK_TRY(all->transport->receive(rank, &all->timeline.ranks[rank].devices[device],
                                       sizeof(yk_traced_device), false));
    for (uint64_t index = 0; index < answer->loop_count; index++) {
        yk_traced_loop loop;
        YK_TRY(all->transport->receive(rank, &loop, sizeof loop, false));
        note(all, yk_timeline_add_loop(&all->timeline, &loop));
    }
    bool keeps = true;
    for (uint64_t offset = 0; offset < answer->journal_bytes; offset += sizeof fragment) {
        const size_t size = fragment_size(offset, answer->journal_bytes);
        void *place = NULL;
        keeps = keeps && note(all, yk_spill_file_claim(journal, size, &place));
        YK_TRY(all->transport->receive(rank, fragment, size, false));
        if (keeps)
            memcpy(place, fragment, size);
    }
    return YK_OK;
}

static yk_status gather_rank(gathering *all, int rank)
{
    yk_recorder *own = &all->trace->recorder;
    yk_traced_rank *described = &all->timeline.ranks[rank];
    const int devices = all->headers[rank].machine.device_count;
    if (devices == 0)
        return YK_OK;
    described->devices = calloc((size_t)devices, sizeof *described->devices);
    if (!described->devices)
        return YK_OUT_OF_MEMORY();
    for (int device = 0; rank == 0 && device < devices; device++)
        described->devices[device] = describe_device(&own->machine->devices[device]);
    for (size_t index = 0; rank == 0 && index < all->trace->loops.count; index++)
        note(all, yk_timeline_add_loop(&all->timeline, &all->trace->loops.items[index]));
    /* Rank 0's journal is read first, so its spill file can be reused for the other ranks'
     * journals. */
    yk_status status = rank == 0 ? YK_OK : receive_journal(all, rank, &own->journal);
    if (status == YK_OK) {
        described->machine = all->headers[rank].machine;
        status = read_journal(all, rank, &own->journal);
    }
    yk_spill_file_clear(&own->journal);
    return status;
}

static void gather_and_write(gathering *all, const yk_run_facts *facts)
{
    for (int rank = 0; rank < all->timeline.rank_count; rank++)
        note(all, gather_rank(all, rank));
    note(all, yk_timeline_complete(&all->timeline));
    all->timeline.scheduler = facts->scheduler;
    all->timeline.simulated = facts->simulated_machine != NULL;
    for (int rank = 0; all->timeline.simulated && rank < all->timeline.rank_count; rank++) {
        yk_traced_machine *machine = &all->timeline.ranks[rank].machine;
        snprintf(machine->host, sizeof machine->host, "%s", facts->simulated_machine);
    }
    /* A program that pauses for its set-up and never resumes did not get as far as its work. */
    const yk_recorder *own = &all->trace->recorder;
    const bool never_began = own->paused && all->timeline.end == 0;
    all->timeline.complete = !facts->failed && !own->saw_failed_kernel && !never_began &&
                             all->first_failure.status == YK_OK;
    note(all, yk_output_write(&all->trace->output, &all->timeline));
}

static yk_status finish_on_first_rank(yk_trace *trace, const yk_transport *transport,
                                      const yk_run_facts *facts)
{
    const int count = trace->recorder.rank_count;
    gathering all = {.trace = trace,
                     .transport = transport,
                     .headers = calloc((size_t)count, sizeof(rank_header))};
    collect_headers(&all);
    if (note(&all, all.headers ? yk_timeline_start(&all.timeline, count, trace->output.folder)
                               : YK_OUT_OF_MEMORY()))
        gather_and_write(&all, facts);
    const journal_request last = {.writing = all.first_failure};
    for (int rank = 1; rank < count; rank++)
        if (!all.headers || all.headers[rank].machine.device_count > 0)
            transport->send(rank, &last, sizeof last);
    yk_timeline_clear(&all.timeline);
    free(all.headers);
    return status_of(&all.first_failure);
}

yk_status yk_trace_finish(yk_trace *trace, const yk_transport *transport, const yk_run_facts *facts)
{
    while (trace->recorder.phases.count > 0)
        yk_recorder_end_phase(&trace->recorder);
    return trace->recorder.rank == 0 ? finish_on_first_rank(trace, transport, facts)
                                     : report_to_first(trace, transport);
}
