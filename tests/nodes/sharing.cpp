// Which GPUs each of a node's ranks gets, and how much of their memory.
#include "platform/gpu_sharing.h"
#include "platform/matching.h"
#include "support/catch.hpp"
#include "support/machine.hpp"
#include "support/random.hpp"

#include <algorithm>
#include <string>

namespace
{

constexpr int slots = 8;
using Lists = std::vector<std::string>;

// A rank's list has a letter for each GPU that it sees, which is a capital if that GPU is near. A
// digit is a MIG instance of the GPU 'a'.
std::vector<yk_device> devices_of(const Lists &ranks)
{
    std::vector<yk_device> devices(ranks.size() * slots);
    for (size_t rank = 0; rank < ranks.size(); rank++)
        for (size_t slot = 0; slot < ranks[rank].size(); slot++) {
            const char letter = ranks[rank][slot], name = char(std::tolower(letter));
            yk_device &device = devices[rank * slots + slot];
            device.info.kind = YK_CUDA;
            device.ordinal = int(slot);
            device.bus_address = yk_bus_address(0, std::isdigit(name) ? 'a' : name, 0);
            device.uuid[0] = uint8_t(name);
            device.distance = std::isupper(letter) ? 8 : 64;
        }
    return devices;
}

Lists shared(std::vector<yk_device> devices, const Lists &ranks)
{
    Lists parts;
    for (int rank = 0; rank < int(ranks.size()); rank++) {
        const yk_device_table table = {rank, int(ranks.size()), slots, devices.data()};
        yk_selection own;
        REQUIRE(yk_share_gpus(&table, &own) == YK_OK);
        parts.emplace_back();
        for (int index = 0; index < own.count; index++)
            parts.back() += ranks[rank][own.accelerators[index]->ordinal];
    }
    return parts;
}

Lists shared(const Lists &ranks)
{
    return shared(devices_of(ranks), ranks);
}

// The sum of the loads' squares, and then the cost.
std::pair<int, int64_t> merit_of(const std::vector<int64_t> &costs, const std::vector<int> &bin_of,
                                 int bins)
{
    std::vector<int> loads(bins);
    std::pair<int, int64_t> merit = {0, 0};
    for (size_t item = 0; item < bin_of.size(); item++) {
        const int64_t cost = costs[item * bins + bin_of[item]];
        if (cost == YK_FORBIDDEN)
            return {INT32_MAX, 0};
        merit = {merit.first + 2 * loads[bin_of[item]]++ + 1, merit.second + cost};
    }
    return merit;
}

} // namespace

TEST_CASE("ranks that see all GPUs take them in order")
{
    CHECK(shared(Lists(2, "abcd")) == Lists{"ab", "cd"});
    CHECK(shared(Lists(3, "abcd")) == Lists{"a", "bc", "d"});
    CHECK(shared(Lists(4, "abcd")) == Lists{"a", "b", "c", "d"});
    CHECK(shared(Lists(6, "abcd")) == Lists{"a", "a", "b", "c", "c", "d"});
    CHECK(shared(Lists(8, "a")) == Lists(8, "a"));
    const Lists many = shared(Lists(128, "abcdefgh"));
    CHECK(std::is_sorted(many.begin(), many.end()));
    CHECK(std::count(many.begin(), many.end(), "c") == 16);
}

TEST_CASE("ranks take the nearest GPUs, as far as the numbers stay even")
{
    CHECK(shared({"aBcD", "AbCd"}) == Lists{"BD", "AC"});
    CHECK(shared({"aB", "aB", "Ab", "Ab"}) == Lists{"B", "B", "A", "A"});
    CHECK(shared({"aBCD", "Abcd"}) == Lists{"BC", "Ad"});
    CHECK(shared({"AB", "ab"}) == Lists{"A", "b"});
}

TEST_CASE("GPUs that the launcher has divided are not divided again")
{
    CHECK(shared({"ab", "cd"}) == Lists{"ab", "cd"});
    CHECK(shared({"abc", "d", ""}) == Lists{"abc", "d", ""});
    CHECK(shared({"ab", "ab", "cd", "dc"}) == Lists{"a", "b", "c", "d"});
}

TEST_CASE("overlapping subsets leave no GPU idle, and share none without need")
{
    CHECK(shared({"ab", "a"}) == Lists{"b", "a"});
    CHECK(shared({"ab", "bc", "cd", "a"}) == Lists{"b", "c", "d", "a"});
    CHECK(shared({"abc", "cd"}) == Lists{"ab", "cd"});
    CHECK(shared({"abc", "a", "a"}) == Lists{"bc", "a", "a"});
}

TEST_CASE("MIG instances are GPUs of their own")
{
    CHECK(shared({"12", "12"}) == Lists{"1", "2"});
    CHECK(shared({"1", "2", "12"}).back().size() == 1);
}

TEST_CASE("GPUs with no address are told apart by their numbers")
{
    const Lists ranks(2, "abcd");
    std::vector<yk_device> devices = devices_of(ranks);
    for (yk_device &device : devices)
        device.bus_address = device.uuid[0] = 0;
    CHECK(shared(devices, ranks) == Lists{"ab", "cd"});
}

TEST_CASE("a shared GPU's memory is divided, as the last rank to open it found it")
{
    std::vector<yk_device> devices = devices_of({"b", "b", "c", "b", "1", "2"});
    for (size_t rank = 0; rank < 6; rank++)
        devices[rank * slots].info.memory_bytes = 1200 - 100 * rank;
    std::vector<uint64_t> parts;
    for (int rank = 0; rank < 6; rank++) {
        const auto machine = test::made_up_machine(1, {8}, 1200 - 100 * rank);
        const yk_device_table table = {rank, 6, slots, devices.data()};
        REQUIRE(yk_share_gpu_memory(&table, machine.get()) == YK_OK);
        parts.push_back(machine->devices[1].info.memory_bytes);
        CHECK(machine->devices[1].largest_buffer == parts.back());
    }
    CHECK(parts == std::vector<uint64_t>{300, 300, 1000, 300, 800, 700});
}

TEST_CASE("a matching is as good as the best of all")
{
    constexpr int items = 5, bins = 3;
    test::Random random(1);
    for (int trial = 0; trial < 300; trial++) {
        std::vector<int64_t> costs(items * bins);
        for (int64_t &cost : costs)
            cost = random.between(0, 2) == 0 ? YK_FORBIDDEN : random.between(0, 9);
        for (int item = 0; item < items; item++)
            costs[item * bins + random.between(0, bins - 1)] = random.between(0, 9);
        std::vector<int> bin_of(items);
        std::pair<int, int64_t> best = {INT32_MAX, 0};
        for (int choice = 0; choice < 243; choice++) {
            for (int item = 0, rest = choice; item < items; item++, rest /= bins)
                bin_of[item] = rest % bins;
            best = std::min(best, merit_of(costs, bin_of, bins));
        }
        const auto cost = [](const void *all, int item, int bin) {
            return static_cast<const int64_t *>(all)[item * bins + bin];
        };
        const yk_matching_problem problem = {items, bins, cost, costs.data()};
        REQUIRE(yk_match(&problem, bin_of.data()) == YK_OK);
        REQUIRE(merit_of(costs, bin_of, bins) == best);
    }
}
