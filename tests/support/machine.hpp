// Made-up machines, for tests with no device and no clock.
#pragma once

#include "model/machine.h"

#include <memory>
#include <vector>

namespace test
{

// Cores of 8 lanes, and an accelerator for each entry of `accelerator_lanes`.
inline std::unique_ptr<yk_machine> made_up_machine(int cores,
                                                   const std::vector<int> &accelerator_lanes,
                                                   uint64_t memory_bytes = uint64_t{1} << 40)
{
    auto machine = std::make_unique<yk_machine>();
    machine->cpu_lanes = 8;
    yk_device device = {};
    device.info.lanes = machine->cpu_lanes;
    for (; device.ordinal < cores; device.ordinal++)
        yk_machine_add(machine.get(), &device);
    device.ordinal = 0;
    device.info.kind = YK_OPENCL;
    device.group_size = 4;
    device.info.memory_bytes = device.largest_buffer = memory_bytes;
    for (const int lanes : accelerator_lanes) {
        device.info.lanes = lanes;
        yk_machine_add(machine.get(), &device);
        device.ordinal++;
    }
    return machine;
}

} // namespace test
