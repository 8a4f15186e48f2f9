// Which accelerators a device list gets, on made-up machines.
#include "platform/selection.h"
#include "support/catch.hpp"

#include <cstdio>
#include <memory>
#include <string>

#include <yoke.h>

namespace
{

struct Machine {
    std::unique_ptr<yk_machine> found = std::make_unique<yk_machine>();
    yk_absence absences[YK_DEVICE_KINDS] = {};

    // A bus of 0 is one that the driver does not tell.
    Machine &add(yk_device_kind kind, int ordinal, const char *model, unsigned bus)
    {
        yk_device device = {};
        device.info.kind = kind;
        device.ordinal = ordinal;
        device.bus_address = bus != 0 ? yk_bus_address(0, bus, 0) : 0;
        std::snprintf(device.model, sizeof device.model, "%s", model);
        yk_machine_add(found.get(), &device);
        return *this;
    }

    Machine &on_platform(int platform, bool lacks_doubles = false)
    {
        found->devices[found->device_count - 1].platform = platform;
        found->devices[found->device_count - 1].lacks_doubles = lacks_doubles;
        return *this;
    }

    std::string select(const char *list = nullptr) const
    {
        yk_selection chosen = yk_select_default(found.get());
        yk_device_list wanted;
        if (list != nullptr && (yk_device_list_parse(list, &wanted) != YK_OK ||
                                yk_select(found.get(), absences, &wanted, &chosen) != YK_OK))
            return yk_error_message();
        std::string names;
        for (int index = 0; index < chosen.count; index++)
            names += (index > 0 ? " " : "") + std::string(chosen.accelerators[index]->name);
        return names;
    }
};

} // namespace

TEST_CASE("a GPU that shows under CUDA and OpenCL is used once", "[selection]")
{
    Machine machine;
    machine.add(YK_OPENCL, 0, "A100", 2).add(YK_OPENCL, 1, "A100", 1);
    machine.add(YK_OPENCL, 2, "Radeon", 3).add(YK_OPENCL, 3, "A100", 4);
    machine.add(YK_CUDA, 0, "A100", 4).add(YK_CUDA, 1, "A100", 2);
    CHECK(machine.select("cuda:1,opencl:all") == "cuda0 opencl1 opencl2");
    CHECK(machine.select("opencl:2") == "opencl0 opencl1");
    CHECK(machine.select() == "cuda0 cuda1 opencl2");
    CHECK_THAT(machine.select("cuda:2,opencl:2"), Mentions("leave 1 opencl device:"));
}

TEST_CASE("an OpenCL device with no address is known by its model", "[selection]")
{
    Machine machine;
    machine.add(YK_OPENCL, 1, "A100", 0).add(YK_OPENCL, 2, "Arc", 0).add(YK_CUDA, 0, "A100", 1);
    CHECK(machine.select() == "cuda0 opencl2");
}

TEST_CASE("a GPU under two OpenCL platforms is one device", "[selection]")
{
    Machine machine;
    SECTION("by its address, whatever each calls it, and with fp64 if one has that")
    {
        machine.add(YK_OPENCL, 0, "Radeon", 3).on_platform(0, true);
        machine.add(YK_OPENCL, 1, "Radeon", 4).add(YK_OPENCL, 2, "gfx90a", 3).on_platform(1);
        machine.add(YK_OPENCL, 3, "gfx90a", 4).on_platform(1);
        yk_drop_duplicates(machine.found.get());
        CHECK(machine.select() == "opencl1 opencl2");
    }
    SECTION("by its model, though two of a model on one platform are two")
    {
        machine.add(YK_OPENCL, 0, "Arc", 0).add(YK_OPENCL, 1, "Arc", 0);
        machine.add(YK_OPENCL, 2, "Arc", 0)
            .on_platform(1)
            .add(YK_OPENCL, 3, "Mali", 0)
            .on_platform(1);
        yk_drop_duplicates(machine.found.get());
        CHECK(machine.select() == "opencl0 opencl1 opencl3");
    }
}

TEST_CASE("a rank keeps the OpenCL twins of its own CUDA devices only", "[selection]")
{
    Machine machine;
    machine.add(YK_OPENCL, 2, "A100", 2).add(YK_OPENCL, 3, "A100", 1).add(YK_OPENCL, 4, "Arc", 3);
    machine.add(YK_CUDA, 0, "A100", 1).add(YK_CUDA, 1, "A100", 2);
    CHECK(yk_select_candidates(machine.found.get(), nullptr).count == 3);
    const yk_device second = machine.found->devices[4];
    const yk_selection own = {1, {&second}};
    yk_keep_only(machine.found.get(), &own);
    CHECK(machine.select() == "cuda1");
    CHECK(machine.select("opencl") == "opencl2");
}

TEST_CASE("a kind that is missing is refused with the reason", "[selection]")
{
    Machine machine;
    CHECK(machine.select("cuda:1") == "this machine has 0 cuda devices");
    std::snprintf(machine.absences[YK_CUDA].reason, sizeof(yk_absence), "there is no driver");
    CHECK(machine.select("cuda") == "no cuda device can be used: there is no driver");
    CHECK(machine.select().empty());
}
