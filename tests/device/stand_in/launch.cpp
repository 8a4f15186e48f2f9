// Runs a grid of threads.
#undef _FORTIFY_SOURCE // which refuses a jump to another stack
#include "launch.hpp"

#include <algorithm>
#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

using stand_in::require;

StandInIndex stand_in_thread, stand_in_block, stand_in_block_size, stand_in_grid_size;
long yk_local_words[stand_in_shared_bytes / sizeof(long)];

namespace
{

constexpr size_t stack_bytes = 64 << 10;
constexpr unsigned most_threads = 1024, warp = 32;

// Only the first switch to a thread uses its context, since that takes a system call.
struct Thread {
    ucontext_t first;
    jmp_buf next;
    bool has_started;
    unsigned exchanges;
    char stack[stack_bytes];
};

jmp_buf scheduler;
std::vector<std::unique_ptr<Thread>> threads;
const StandInKernel *running;
void **running_arguments;
unsigned current, finished;

unsigned size_of(StandInIndex extents)
{
    return extents.x * extents.y * extents.z;
}

void select_thread(unsigned number)
{
    const StandInIndex size = stand_in_block_size;
    current = number;
    stand_in_thread = {number % size.x, number / size.x % size.y, number / size.x / size.y};
}

[[noreturn]] void serve()
{
    for (;; stand_in_barrier()) {
        threads[current]->exchanges = 0;
        running->call(running_arguments);
        finished++;
    }
}

__attribute__((noinline)) void give_turn(Thread &thread)
{
    if (_setjmp(scheduler) != 0)
        return;
    if (std::exchange(thread.has_started, true))
        _longjmp(thread.next, 1);
    getcontext(&thread.first);
    thread.first.uc_stack = {thread.stack, 0, stack_bytes};
    makecontext(&thread.first, serve, 0);
    setcontext(&thread.first);
}

void run_block(const stand_in::Grid &grid)
{
    const unsigned size = size_of(grid.threads);
    for (unsigned number = 0; !running->has_barriers && number < size; number++) {
        select_thread(number);
        running->call(running_arguments);
    }
    if (!running->has_barriers)
        return;
    while (threads.size() < size)
        threads.push_back(std::make_unique<Thread>());
    char *shared = reinterpret_cast<char *>(yk_local_words);
    const size_t watched = std::min(grid.shared_bytes + 64, stand_in_shared_bytes);
    std::memset(shared, 0x5a, watched);
    for (finished = 0; finished == 0;)
        for (unsigned number = 0; number < size; number++) {
            select_thread(number);
            give_turn(*threads[number]);
        }
    require(finished == size, "some of a block's threads did not reach a barrier");
    require(std::all_of(shared + grid.shared_bytes, shared + watched,
                        [](char byte) { return byte == 0x5a; }),
            "a block wrote beyond its shared memory");
}

using Argument = std::vector<uint64_t>;

void run_grid(const StandInKernel &kernel, const stand_in::Grid &grid,
              std::vector<Argument> &arguments)
{
    std::vector<void *> addresses(arguments.size());
    std::transform(arguments.begin(), arguments.end(), addresses.begin(),
                   [](Argument &each) { return each.data(); });
    running = &kernel;
    running_arguments = addresses.data();
    stand_in_grid_size = grid.blocks;
    stand_in_block_size = grid.threads;
    for (stand_in_block.z = 0; stand_in_block.z < grid.blocks.z; stand_in_block.z++)
        for (stand_in_block.y = 0; stand_in_block.y < grid.blocks.y; stand_in_block.y++)
            for (stand_in_block.x = 0; stand_in_block.x < grid.blocks.x; stand_in_block.x++)
                run_block(grid);
}

// A struct's members are not known. A word of one is a device pointer if it has the mark of one,
// and the rest of it is an address in use.
bool is_device_pointer(uint64_t word)
{
    const auto page = uint64_t(getpagesize());
    const uint64_t address = word & ~(uint64_t{1} << 62);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void *start = reinterpret_cast<void *>(address / page * page);
    return word >> 48 == 0x4000 && msync(start, page, MS_ASYNC) == 0;
}

Argument copy_argument(const StandInParameter &parameter, const void *given, int device)
{
    Argument words((parameter.bytes + 7) / 8);
    std::memcpy(words.data(), given, parameter.bytes);
    for (uint64_t &word : words)
        if (parameter.is_pointer || is_device_pointer(word))
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            word = uint64_t(stand_in::reach(reinterpret_cast<void *>(word), device));
    return words;
}

} // namespace

__attribute__((noinline)) void stand_in_barrier()
{
    require(running->has_barriers, "a kernel has a barrier that was not seen");
    if (_setjmp(threads[current]->next) == 0)
        _longjmp(scheduler, 1);
}

// With two rows of slots, a thread that goes on to the next exchange spoils nothing.
unsigned long stand_in_exchange(unsigned mask, unsigned long bits, unsigned distance)
{
    static unsigned long slots[2][most_threads];
    const unsigned lanes = std::min(size_of(stand_in_block_size), warp);
    require(distance < lanes && mask == unsigned((uint64_t{1} << lanes) - 1),
            "a shuffle names a thread that is not there, or leaves one out");
    unsigned long *row = slots[threads[current]->exchanges++ % 2];
    row[current] = bits;
    stand_in_barrier();
    return row[current ^ distance];
}

void stand_in::launch(const StandInKernel &kernel, const Grid &grid, cudaStream_t stream,
                      void **arguments)
{
    const uint64_t count =
        uint64_t{grid.blocks.x} * grid.blocks.y * grid.blocks.z * size_of(grid.threads);
    require(count > 0 && size_of(grid.threads) <= most_threads && grid.blocks.x <= INT32_MAX &&
                grid.blocks.y <= 65535 && grid.blocks.z <= 65535,
            "a launch has no threads, or too many");
    require(grid.shared_bytes <= stand_in_shared_bytes, "a block has too much shared memory");
    require(stream != nullptr && stream->device == current_device(),
            "a launch's stream is not the current device's");
    std::vector<Argument> copies;
    for (size_t index = 0; index < kernel.parameter_count; index++)
        copies.push_back(copy_argument(kernel.parameters[index], arguments[index], stream->device));
    if (const char *log = std::getenv("STAND_IN_LAUNCHES"))
        std::ofstream(log, std::ios::app) << count << '\n';
    note_launch(stream);
    stream->work.emplace_back([kernel, grid, copies]() mutable { run_grid(kernel, grid, copies); });
}
