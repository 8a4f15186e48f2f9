#include "api/tracing.h"

#include "api/exit.h"
#include "api/safeguards.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"
#include "trace/trace.h"

#include <stdlib.h>

static const yk_transport transport = {yk_comm_send, yk_comm_receive};

yk_status yk_tracing_open(yk_runtime *runtime, int rank, const char *path, bool prints_summary)
{
    runtime->trace = calloc(1, sizeof *runtime->trace);
    if (!runtime->trace)
        return YK_OUT_OF_MEMORY();
    runtime->trace->output.prints_summary = prints_summary;
    return path && *path && rank == 0 ? yk_output_open(&runtime->trace->output, path) : YK_OK;
}

void yk_tracing_start(yk_runtime *runtime)
{
    bool records = false;
    yk_comm_abort(yk_trace_start(runtime->trace, &transport, &runtime->machine, yk_rank(runtime),
                                 yk_rank_count(runtime), &records));
    if (!records)
        return;
    runtime->recorder = &runtime->trace->recorder;
    yk_executor_expect_trace(runtime->executor);
}

yk_status yk_tracing_finish(yk_runtime *runtime, yk_status run)
{
    if (!runtime->recorder)
        return run;
    yk_kept_message message;
    yk_message_keep(&message);
    yk_recorder_leave(runtime->recorder);
    runtime->recorder = NULL;
    yk_executor_explain(runtime->executor);
    YK_EACH(yk_kernel_info *const, kernel, runtime->kernels)
        yk_trace_add_loop(runtime->trace, (*kernel)->source.name, (*kernel)->optimisations);
    const yk_run_facts facts = {runtime->defaults.scheduler, yk_simulated_machine_name(),
                                run != YK_OK || yk_exit_has_failed()};
    const yk_status written = yk_trace_finish(runtime->trace, &transport, &facts);
    if (runtime->trace->output.prints_summary && yk_rank(runtime) == 0)
        yk_safeguards_print(runtime, stderr);
    return run != YK_OK ? YK_FAIL(run, "%s", message.text) : written;
}

void yk_tracing_close(yk_runtime *runtime)
{
    if (runtime->trace)
        yk_trace_clear(runtime->trace);
    free(runtime->trace);
}

/* ---- The public calls ---- */

static yk_status set_paused(yk_runtime *runtime, bool paused)
{
    YK_ENTER(runtime);
    YK_TRY(yk_refuse_in_host_task(runtime));
    if (!runtime->recorder)
        return YK_OK;
    yk_window_flush(runtime);
    yk_in_flight_collect(runtime);
    yk_recorder_pause(runtime->recorder, paused);
    return YK_OK;
}

yk_status yk_trace_pause(yk_runtime *runtime)
{
    return set_paused(runtime, true);
}

yk_status yk_trace_resume(yk_runtime *runtime)
{
    return set_paused(runtime, false);
}

yk_status yk_phase_begin(yk_runtime *runtime, const char *name)
{
    YK_ENTER(runtime);
    YK_TRY(yk_refuse_in_host_task(runtime));
    if (!name)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the phase's name is NULL");
    runtime->open_phases++;
    if (runtime->recorder)
        yk_recorder_begin_phase(runtime->recorder, name);
    return YK_OK;
}

yk_status yk_phase_end(yk_runtime *runtime)
{
    YK_ENTER(runtime);
    YK_TRY(yk_refuse_in_host_task(runtime));
    if (runtime->open_phases == 0)
        return YK_FAIL(YK_ERROR_STATE, "no phase is open");
    runtime->open_phases--;
    if (runtime->recorder)
        yk_recorder_end_phase(runtime->recorder);
    return YK_OK;
}
