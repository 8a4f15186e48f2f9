// Where workers and pages go, on the node of machine.py and on synthetic ones.
#include "plan/planning.hpp"
#include "plan/tiling/chain.h"
#include "platform/page_layout.h"
#include "platform/worker_cores.h"

#include <cstdlib>
#include <string>

namespace
{

using Numbers = std::vector<int64_t>;

class Node
{
  public:
    // Without a description, that of machine.py. The GPUs are on those buses.
    Node(int cores, const std::vector<unsigned> &buses, yk_sharer rank = {0, 1},
         const char *description = nullptr)
        : machine(test::made_up_machine(cores, std::vector<int>(buses.size(), 64)))
    {
        const char *variable = description != nullptr ? "HWLOC_SYNTHETIC" : "HWLOC_XMLFILE";
        const char *value = description != nullptr ? description : std::getenv("TEST_MACHINE");
        setenv(variable, value != nullptr ? value : "TEST_MACHINE is not set", 1);
        REQUIRE(yk_topology_load(&topology) == YK_OK);
        yk_topology_divide(topology, rank);
        for (size_t gpu = 0; gpu < buses.size(); gpu++)
            machine->devices[cores + gpu].bus_address = yk_bus_address(0, buses[gpu], 0);
        yk_numa_locate(topology, machine.get());
        unsetenv(variable);
        supply.layout = yk_numa_layout_of(topology);
        const int all = yk_topology_core_count(topology);
        supply.held = {all - 1, all};
    }
    ~Node()
    {
        yk_topology_destroy(topology);
    }
    Node(const Node &) = delete;
    Node &operator=(const Node &) = delete;

    // Of the workers from `first` on: "3" for one core, or "0-3".
    std::string cores(int first = 0)
    {
        yk_span spans[YK_MAX_WORKERS];
        yk_assign_worker_cores(&supply, machine.get(), spans);
        std::string text;
        for (int worker = first; worker < machine->device_count; worker++) {
            text += (text.empty() ? "" : " ") + std::to_string(spans[worker].begin);
            if (yk_span_length(spans[worker]) > 1)
                text += "-" + std::to_string(spans[worker].end - 1);
        }
        return text;
    }

    // A digit for each worker, or a dot.
    std::string numa_nodes()
    {
        cores();
        std::string text;
        for (int worker = 0; worker < machine->device_count; worker++)
            text += ".01234567"[1 + machine->devices[worker].numa_node];
        return text;
    }

    yk_page_layout pages(bool is_static, double ratio = -1)
    {
        cores();
        return yk_page_layout_of(machine.get(), is_static, ratio);
    }

    std::unique_ptr<yk_machine> machine;
    yk_topology *topology = nullptr;
    yk_core_supply supply = {};
};

constexpr int64_t megabyte = 1 << 20;

// Each part's node and megabytes.
Numbers parts_of(const yk_page_layout &layout, int64_t megabytes)
{
    Numbers parts;
    for (int part = 0; part < layout.count; part++) {
        const yk_span pages = yk_pages_of_part(&layout, part, {0, megabytes * megabyte});
        parts.insert(parts.end(), {layout.parts[part].node, yk_span_length(pages) / megabyte});
    }
    return parts;
}

} // namespace

// ---- Workers ----

TEST_CASE("each GPU is driven from its own NUMA node, and the other cores come in order")
{
    Node node(28, {1, 2, 3, 4});
    CHECK(node.cores() == "0 1 2 3 4 5 6 8 9 10 11 12 13 14 16 17 18 19 20 21 22 24 25 26 27 28 29 "
                          "30 31 7 23 15");
    CHECK(node.numa_nodes() == "00001112222333444455566667777153");
    const yk_span near = yk_machine_numa_cores(node.machine.get(), 29);
    CHECK(Numbers{near.begin, near.end} == Numbers{4, 7});
}

TEST_CASE("a rank drives a GPU from the nearest cores that it has")
{
    Node second_socket(14, {3, 2}, {1, 2});
    CHECK(second_socket.cores(14) == "7 15");
    Node first_node(3, {2}, {0, 8});
    CHECK(first_node.numa_nodes() == "0000");
    const Node last_node(1, {1, 3, 2, 9}, {7, 8});
    Numbers distances;
    for (int gpu = 1; gpu <= 4; gpu++)
        distances.push_back(last_node.machine->devices[gpu].distance);
    CHECK(distances == Numbers{8, 32, 64, 64});
}

TEST_CASE("more GPUs than a NUMA node has cores take the next cores")
{
    CHECK(Node(27, {2, 2, 2, 2, 2}).cores(27) == "3 4 5 6 7");
}

TEST_CASE("with cores to spare, workers are spread over the NUMA nodes and keep to them")
{
    CHECK(Node(8, {2}).cores() == "0-3 4-7 8-11 12-15 16-19 20-23 24-27 28-31 4-7");
    CHECK(Node(16, {}).numa_nodes() == "0011223344556677");
    CHECK(Node(0, {1, 2}).cores() == "28-31 4-7");
    CHECK(Node(32, {1}).cores(30) == "30 31 28-31");
    CHECK(Node(2, {}).cores() == "0-31 0-31");
}

TEST_CASE("cores that are the job's own are bound to even with some to spare")
{
    Node node(3, {2});
    node.supply.is_own = true;
    CHECK(node.cores() == "0 11 21 7");
}

TEST_CASE("on one NUMA node, drivers take the last cores and no page is placed")
{
    const char *const flat = "core:4 pu:2";
    Node node(2, {1, 2}, {0, 1}, flat);
    CHECK(node.cores() == "0 1 2 3");
    CHECK(node.pages(true).count == 0);
    CHECK(Node(2, {1}, {0, 1}, flat).cores() == "0-3 0-3 0-3");
    CHECK(Node(4, {1}, {0, 1}, flat).cores() == "0 1 2 3 0-3");
    CHECK(Node(5, {}, {0, 1}, flat).cores() == "0-3 0-3 0-3 0-3 0-3");
    for (const auto &[workers, expected] : {std::pair{3, "0 1 2 3"}, {1, "0-2 0-2"}}) {
        Node with_pocl(workers, {0}, {0, 1}, flat);
        with_pocl.machine->devices[workers].info.shares_the_cpu = true;
        CHECK(with_pocl.cores() == expected);
    }
}

TEST_CASE("of two memories beside the same cores, the first is used")
{
    CHECK(Node(4, {}, {0, 1}, "pack:2 [numa] [numa] core:2 pu:1").numa_nodes() == "0022");
}

TEST_CASE("hardware threads may have numbers over 1,024")
{
    Node node(192, {}, {1, 2}, "pack:4 numa:1 core:96 pu:4");
    CHECK(yk_topology_cpu_limit(node.topology) == 1536);
    CHECK(yk_topology_core_has_cpu(node.topology, 191, 1535));
    CHECK(node.numa_nodes() == std::string(96, '2') + std::string(96, '3'));
}

// ---- Pages ----

TEST_CASE("an array lies on the NUMA nodes as the first split does")
{
    CHECK(parts_of(Node(32, {}).pages(false), 64) ==
          Numbers{0, 8, 1, 8, 2, 8, 3, 8, 4, 8, 5, 8, 6, 8, 7, 8});
    CHECK(parts_of(Node(0, {1, 2, 3, 4}).pages(false), 64) == Numbers{7, 16, 1, 16, 5, 16, 3, 16});
    CHECK(parts_of(Node(14, {2, 4}, {0, 2}).pages(true, 0.25), 56) ==
          Numbers{0, 4, 1, 3, 2, 4, 3, 3, 1, 21, 3, 21});
    CHECK(parts_of(Node(4, {}, {5, 8}).pages(false), 64) == Numbers{5, 64});
    CHECK(Node(2, {}).pages(false).count == 0);
}

TEST_CASE("while a split with GPUs has to be learned, pages are interleaved")
{
    CHECK(Node(28, {1, 2, 3, 4}).pages(false).interleaves);
    CHECK_FALSE(Node(28, {1, 2, 3, 4}).pages(true).interleaves);
    CHECK_FALSE(Node(3, {2}, {1, 8}).pages(false).interleaves);
}

TEST_CASE("parts cover an array's whole pages, and cut no huge page of a large one")
{
    const yk_page_layout layout = Node(28, {1, 2, 3, 4}).pages(true, 0.5);
    const yk_span array = {7 * megabyte + 24, 1007 * megabyte + 8};
    int64_t next = yk_whole_pages(array).begin;
    CHECK(next > array.begin);
    for (int part = 0; part < layout.count; part++) {
        const yk_span pages = yk_pages_of_part(&layout, part, array);
        CHECK(pages.begin == next);
        CHECK((part == 0 || next % (2 * megabyte) == 0));
        next = pages.end;
    }
    CHECK(next == 1007 * megabyte);
    CHECK_FALSE(yk_page_layout_suits(&layout, megabyte));
}

// ---- Chains ----

TEST_CASE("a chain's first axis is cut where the NUMA nodes' parts meet")
{
    const auto slabs = [](const char *description) {
        Node node(32, {}, {0, 1}, description);
        node.cores();
        node.machine->inner_cache_bytes = 1 << 10;
        test::Planning planning(std::move(node.machine));
        const yk_shape shape = YK_SHAPE(256, 4096);
        yk_submission sweep =
            planning.submission({test::in, test::out}, YK_BOX({0, 256}, {0, 4096}),
                                {yk_own(planning.array(shape)), yk_own(planning.array(shape))},
                                yk_options_default("static", -1, 1));
        planning.scheduled_pass(sweep, [](const yk_run &) { return 1.0; });
        sweep.split = &sweep.history->current;
        yk_loop_chain *chain = nullptr;
        const char *refusal = nullptr;
        REQUIRE(yk_chain_create(&sweep, planning.machine(), &chain) == YK_OK);
        CHECK(yk_chain_add(chain, &sweep, &refusal) == YK_OK);
        CHECK(refusal == nullptr);
        CHECK(std::is_sorted(chain->workers, chain->workers + 32));
        const int count = chain->geometry.grid[0];
        yk_chain_destroy(chain);
        return count;
    };
    CHECK(slabs("core:32 pu:1") < 8);
    CHECK(slabs(nullptr) == 8);
}
