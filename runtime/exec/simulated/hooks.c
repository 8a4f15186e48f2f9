#include "exec/simulated/hooks.h"

#include "backend/simulated/node.h"
#include "base/clock.h"

double yk_simulated_seconds(const yk_run *run, const yk_device *device, double learned)
{
    (void)learned;
    return yk_node_run_seconds(run, device->info.kind, device->ordinal);
}

void yk_simulated_spend_on_command(void)
{
    yk_node_sleep_until(yk_clock_seconds() + yk_this_node.machine->submit_seconds);
}

void yk_simulated_start_timing(void)
{
    yk_this_node.epoch = yk_clock_seconds();
}
