// Strands, from random graphs of commands: their waits keep every dependency, and none is
// redundant.
#include "plan/dependencies/schedule.h"
#include "support/catch.hpp"
#include "support/machine.hpp"
#include "support/random.hpp"

#include <bitset>
#include <map>

namespace
{

constexpr size_t command_count = 120;
using Commands = std::bitset<command_count>;

// Commands for any worker, each after a few of the `window` before it.
class Dealt
{
  public:
    Dealt(uint64_t seed, int cores, int window, double seconds)
        : machine_(test::made_up_machine(cores, {}))
    {
        test::Random random(seed);
        script.planner.machine = machine_.get();
        script.batch.planner = &script.planner;
        script.has_tasks = true;
        std::vector<double> times;
        for (size_t index = 0; index < command_count; index++) {
            yk_command *command = nullptr;
            REQUIRE(yk_batch_add(&script.batch, YK_COMMAND_JOIN, YK_ANY_WORKER, &command) == YK_OK);
            for (int link = 0; link < 4; link++) {
                const int64_t earlier = int64_t(index) - random.between(1, window);
                if (earlier >= 0)
                    REQUIRE(yk_command_follow(&script.planner, command,
                                              script.batch.commands.items[earlier],
                                              earlier) == YK_OK);
            }
            times.push_back(seconds * double(random.between(1, 4)));
        }
        script.order = script.batch.commands.items;
        REQUIRE(yk_strands_make(&script, times.data(), cores, &strands) == YK_OK);
    }

    ~Dealt()
    {
        yk_strands_clear(&strands);
        yk_batch_retire(&script.batch);
    }

    Dealt(const Dealt &) = delete;
    Dealt &operator=(const Dealt &) = delete;

    yk_script script = {};
    yk_strands strands = {};

  private:
    std::unique_ptr<yk_machine> machine_;
};

} // namespace

TEST_CASE("strands keep every dependency, with no wait that the others imply")
{
    const uint64_t seed = GENERATE(range(0, 20));
    const Dealt dealt(seed, 2 + int(seed % 7), 30, 10e-6);
    std::map<std::pair<int, uint32_t>, size_t> command_at;
    std::vector<Commands> over(command_count); // when each command ends
    for (size_t index = 0; index < command_count; index++) {
        const yk_cue &cue = dealt.strands.turns[index];
        std::vector<size_t> sources;
        for (int wait = 0; wait < cue.await_count; wait++) {
            const yk_await &await = dealt.strands.awaits.items[cue.first_await + wait];
            sources.push_back(command_at.at({await.worker, await.turns}));
            REQUIRE(dealt.strands.turns[sources.back()].awaited);
        }
        if (cue.number > 1)
            sources.push_back(command_at.at({cue.worker, cue.number - 1}));
        for (const size_t source : sources) {
            over[index] |= over[source];
            for (int wait = 0; wait < cue.await_count; wait++)
                REQUIRE(over[source][sources[wait]] == (source == sources[wait]));
        }
        const yk_command *command = dealt.script.order[index];
        for (size_t link = 0; link < command->after.count; link++)
            REQUIRE(over[index][command->after.items[link].number]);
        over[index].set(index);
        command_at[{cue.worker, cue.number}] = index;
    }
    CHECK(dealt.strands.awaits.count > 0);
}

TEST_CASE("steps that take less time than a signal between cores stay on one")
{
    CHECK(Dealt(1, 4, 6, 5e-9).strands.turn_counts[0] == command_count);
    CHECK(Dealt(1, 4, 30, 5e-6).strands.turn_counts[3] > 0);
}
