/* What a device can be expected to do before it has been timed. A driver gives its lanes; the
 * figures here are for the kind of device. */
#ifndef YOKE_SCHED_NOMINAL_H
#define YOKE_SCHED_NOMINAL_H

#include <yoke/scheduler.h>

#include <math.h>

/* Within a factor of about three, these hold for cores and GPUs of the last fifteen years. A GPU
 * that is made for graphics may be ten times slower still at doubles. */
#define YK_CORE_FLOP_PER_LANE 2.4e9
#define YK_CORE_BANDWIDTH 3e9
#define YK_GPU_FLOP_PER_LANE 1.2e9
#define YK_GPU_BANDWIDTH_PER_LANE 0.2e9
#define YK_CORE_LAUNCH_SECONDS 5e-6
#define YK_GPU_LAUNCH_SECONDS 10e-6
#define YK_COPY_LATENCY_SECONDS 20e-6
#define YK_LINK_SECONDS_PER_BYTE 1e-10

/* An accelerator with a processor of its own, unlike PoCL's. */
static inline bool yk_is_gpu(const yk_device_info *device)
{
    return device->kind != YK_CPU && !device->shares_the_cpu;
}

static inline int yk_count_gpus(const yk_device_info *const *workers, int count)
{
    int gpus = 0;
    for (int worker = count - 1; worker >= 0 && workers[worker]->kind != YK_CPU; worker--)
        gpus += yk_is_gpu(workers[worker]);
    return gpus;
}

static inline double yk_nominal_seconds_on_core(const yk_cost *cost, int lanes)
{
    return fmax(cost->flop / (fmax(1, lanes) * YK_CORE_FLOP_PER_LANE),
                cost->bytes / YK_CORE_BANDWIDTH);
}

/* By the roofline model, without the launch. */
static inline double yk_nominal_seconds(const yk_cost *cost, const yk_device_info *device)
{
    if (!yk_is_gpu(device))
        return yk_nominal_seconds_on_core(cost, device->lanes);
    const double lanes = fmax(1, device->lanes);
    return fmax(cost->flop / (fmin(lanes, cost->threads) * YK_GPU_FLOP_PER_LANE),
                cost->bytes / (lanes * YK_GPU_BANDWIDTH_PER_LANE));
}

/* Of an accelerator's link: as measured in this run, or else nominal. */
static inline double yk_link_seconds_per_byte(const yk_device_info *device)
{
    if (device->seconds_per_byte > 0)
        return device->seconds_per_byte;
    /* The widest GPUs have the newest links, which carry a hundredth of what their memories do. */
    return fmin(YK_LINK_SECONDS_PER_BYTE,
                100 / (fmax(1, device->lanes) * YK_GPU_BANDWIDTH_PER_LANE));
}

#endif
