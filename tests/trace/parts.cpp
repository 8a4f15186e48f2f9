// The recorder's parts that need no run.
#include "support/catch.hpp"

#include "trace/merge/clocks.h"
#include "trace/merge/graph.h"
#include "trace/merge/sorter.h"
#include "trace/merge/timeline.h"
#include "trace/record/names.h"
#include "trace/summary.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace
{

int64_t now_nanoseconds = 0;

} // namespace

extern "C" double yk_clock_seconds()
{
    return 1e-9 * static_cast<double>(now_nanoseconds);
}

namespace
{

using Entry = std::tuple<uint64_t, uint64_t, std::vector<uint64_t>>;

yk_status collect(void *entries, const yk_frame *record)
{
    const auto *words = reinterpret_cast<const uint64_t *>(record + 1);
    static_cast<std::vector<Entry> *>(entries)->emplace_back(
        record->key[0], record->key[1],
        std::vector(words, words + (record->size - sizeof *record) / sizeof *words));
    return YK_OK;
}

using Ids = std::set<uint64_t>;

class Graph
{
  public:
    explicit Graph(size_t most_bytes) : graph_(yk_graph_create(most_bytes), yk_graph_destroy)
    {
    }

    Ids add(uint64_t id, uint64_t submission, const std::vector<yk_access_record> &accesses)
    {
        yk_event kernel{};
        kernel.id = id;
        kernel.submission = submission;
        kernel.accesses = accesses.data();
        kernel.access_count = static_cast<uint32_t>(accesses.size());
        REQUIRE(yk_graph_add(graph_.get(), &kernel) == YK_OK);
        Ids found(kernel.depends, kernel.depends + kernel.depends_count);
        REQUIRE(found.size() == kernel.depends_count);
        return found;
    }

  private:
    std::unique_ptr<yk_graph, void (*)(yk_graph *)> graph_;
};

// The definition, one element at a time.
class ElementGraph
{
  public:
    Ids add(uint64_t id, const std::vector<yk_access_record> &accesses)
    {
        Ids found;
        visit(accesses, [&](Element &element, bool writes) {
            found.insert(element.writer);
            if (writes)
                found.insert(element.readers.begin(), element.readers.end());
        });
        visit(accesses, [&](Element &element, bool writes) {
            if (writes)
                element = {id, {}};
        });
        visit(accesses, [&](Element &element, bool writes) {
            if (!writes)
                element.readers.insert(id);
        });
        found.erase(0);
        return found;
    }

  private:
    struct Element {
        uint64_t writer;
        Ids readers;
    };

    template <class Action> void visit(const std::vector<yk_access_record> &accesses, Action action)
    {
        for (const yk_access_record &touch : accesses)
            for (int64_t i = touch.box.axis[0].begin; i < touch.box.axis[0].end; i++)
                for (int64_t j = touch.box.axis[1].begin; j < touch.box.axis[1].end; j++)
                    action(elements_[{touch.array, i, j}], touch.kind == YK_RECORD_WRITE);
    }

    std::map<std::tuple<uint64_t, int64_t, int64_t>, Element> elements_;
};

yk_access_record scalar(yk_access_record_kind kind, uint64_t array = 1)
{
    return {array, kind, YK_BOX({0, 1})};
}

std::string caption(const std::string &text)
{
    return yk_caption_of(text.c_str()).text;
}

// Rank 0, seen from another rank. Its clock is far ahead and fast, and most trips are lopsided.
int64_t first_ranks_clock(int64_t own)
{
    return own + 7000000000 + own / 10000;
}

int trips = 0;

yk_status send_to_first(int /*rank*/, const void * /*data*/, size_t /*bytes*/)
{
    now_nanoseconds += ++trips % 5 == 0 ? 1000 : 900000;
    return YK_OK;
}

yk_status hear_from_first(int /*rank*/, void *data, size_t bytes, bool /*patient*/)
{
    const int64_t time = first_ranks_clock(now_nanoseconds);
    std::memcpy(data, &time, bytes);
    now_nanoseconds += 1400;
    return YK_OK;
}

std::string printed(const yk_summary *summary, const yk_summary_loop *loops = nullptr,
                    size_t count = 0)
{
    char *text = nullptr;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    REQUIRE(file != nullptr);
    yk_summary_print(summary, loops, count, file);
    std::fclose(file);
    const std::unique_ptr<char, void (*)(void *)> owner(text, std::free);
    return text;
}

} // namespace

TEST_CASE("the sorter is stable in any memory, and holds no more than it is given")
{
    // In memory, in one merge, and in two rounds of merges before that.
    const size_t memory = GENERATE(size_t{1} << 24, size_t{1} << 16, size_t{256});
    std::mt19937_64 random(memory);
    yk_sorter sorter{};
    sorter.memory = memory;
    std::vector<Entry> expected;
    for (uint64_t index = 0; index < 20000; index++) {
        // One is larger than any buffer.
        const std::vector<uint64_t> words(index == 777 ? 70000 : 1 + random() % 4, index);
        const yk_frame frame = {sizeof frame + 8 * words.size(), {random() % 50, random() % 50}};
        void *place = nullptr;
        REQUIRE(yk_sorter_claim(&sorter, frame.size, &place) == YK_OK);
        std::memcpy(place, &frame, sizeof frame);
        std::memcpy(static_cast<yk_frame *>(place) + 1, words.data(), 8 * words.size());
        expected.emplace_back(frame.key[0], frame.key[1], words);
    }
    CHECK(sorter.unsorted.count <= memory);
    std::sort(expected.begin(), expected.end());
    for (int reading = 0; reading < 2; reading++) {
        std::vector<Entry> sorted;
        REQUIRE(yk_sorter_visit(&sorter, collect, &sorted) == YK_OK);
        CHECK((sorted == expected));
    }
    yk_sorter_clear(&sorter);
}

TEST_CASE("the graph of random boxes has exactly the edges that their elements give")
{
    std::mt19937_64 random(7);
    const auto box = [&] {
        const uint64_t top = random() % 10, left = random() % 10;
        return YK_BOX({top, top + 1 + random() % 5}, {left, left + 1 + random() % 5});
    };
    Graph graph(1 << 24);
    ElementGraph reference;
    for (uint64_t id = 1; id <= 3000; id++) {
        std::vector<yk_access_record> accesses(1 + random() % 3);
        for (yk_access_record &touch : accesses)
            touch = {random() % 4, random() % 3 == 0 ? YK_RECORD_WRITE : YK_RECORD_READ, box()};
        REQUIRE(graph.add(id, id, accesses) == reference.add(id, accesses));
    }
}

TEST_CASE("a reduction's chunks depend on nothing through its target, and its users on them all")
{
    Graph graph(1 << 20);
    graph.add(1, 1, {scalar(YK_RECORD_WRITE)});
    CHECK(graph.add(2, 2, {scalar(YK_RECORD_REDUCE)}).empty());
    CHECK(graph.add(3, 2, {scalar(YK_RECORD_REDUCE)}).empty());
    CHECK(graph.add(4, 3, {scalar(YK_RECORD_READ)}) == Ids{2, 3});
    CHECK(graph.add(5, 4, {scalar(YK_RECORD_ACCUMULATE)}).empty());
    CHECK(graph.add(6, 5, {scalar(YK_RECORD_WRITE)}) == Ids{2, 3, 4, 5});
}

TEST_CASE("a full graph forgets the oldest uses and keeps the newest")
{
    Graph graph(16000);
    for (uint64_t id = 1; id <= 10000; id++)
        graph.add(id, id, {scalar(YK_RECORD_READ)});
    const Ids readers = graph.add(10001, 10001, {scalar(YK_RECORD_WRITE)});
    REQUIRE(readers.size() > 500);
    CHECK(readers.size() <= 1000);
    CHECK(*readers.begin() == 10001 - readers.size());
}

// Searching every box for each would take minutes.
TEST_CASE("a graph of many distinct boxes finds their neighbours quickly, even while it forgets")
{
    const bool by_rows = GENERATE(true, false);
    const uint64_t width = 200, steps = 1000;
    const auto cells = [&](uint64_t step, uint64_t begin, uint64_t end) {
        return by_rows ? YK_BOX({step, step + 1}, {begin, end})
                       : YK_BOX({begin, end}, {step, step + 1});
    };
    Graph graph(16 << 20);
    uint64_t id = 0, wrong = 0;
    for (uint64_t step = 1; step <= steps; step++)
        for (uint64_t point = 0; point < width; point++) {
            id++;
            Ids expected;
            for (uint64_t other = point; step > 1 && other < std::min(point + 2, width); other++)
                expected.insert(id - width + other - point);
            wrong += graph.add(id, id,
                               {{1, YK_RECORD_READ, cells(step - 1, point, point + 2)},
                                {1, YK_RECORD_WRITE, cells(step, point, point + 1)}}) != expected;
        }
    CHECK(wrong == 0);
}

TEST_CASE("a record has none of the stray bytes of its boxes")
{
    const auto record_over = [](int filler) {
        yk_access_record touch;
        yk_event event{};
        std::memset(&touch, filler, sizeof touch);
        std::memset(&event.range, filler, sizeof event.range);
        touch.array = 1;
        touch.kind = YK_RECORD_READ;
        touch.box.rank = event.range.box.rank = 1;
        touch.box.axis[0] = event.range.box.axis[0] = {3, 8};
        event.range.step[0] = 1;
        event.accesses = &touch;
        event.access_count = 1;
        event.after = &touch.array;
        event.after_count = 1;
        yk_spill_file spill{};
        REQUIRE(yk_event_append(&event, &spill) == YK_OK);
        const yk_event kept = yk_event_unpack(reinterpret_cast<yk_frame *>(spill.buffer.items));
        CHECK(kept.after_count == 1);
        CHECK(kept.range.step[0] == 1);
        CHECK(kept.accesses[0].box.axis[0].end == 8);
        std::string bytes(spill.buffer.items, spill.buffer.count);
        yk_spill_file_clear(&spill);
        return bytes.erase(offsetof(yk_event, accesses), sizeof(void *))
            .erase(offsetof(yk_event, after), sizeof(void *));
    };
    CHECK(record_over(0) == record_over(0x5a));
}

TEST_CASE("captions are valid UTF-8 on one line")
{
    CHECK(caption("a \"b\" <c> \xc3\xa9\xe4\xb8\xad\xf0\x9f\x90\x82") ==
          "a \"b\" <c> \xc3\xa9\xe4\xb8\xad\xf0\x9f\x90\x82");
    CHECK(caption("\ta\nb\r\xc2\x85z\xe2\x80\xa8") == "a b  z");
    CHECK(caption(" \n") == "(unnamed)");
    // Cut short, overlong, a surrogate, and beyond Unicode.
    CHECK(caption("a\xe4\xb8") == "a??");
    CHECK(caption("\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80") == "?????????");
    std::string long_name;
    for (int index = 0; index < 2000; index++)
        long_name += "\xe4\xb8\xad";
    CHECK(caption(long_name) == long_name.substr(0, 252));
}

TEST_CASE("names keep their numbers, and share one once the table is full")
{
    yk_names names{};
    for (int round = 0; round < 2; round++)
        for (int index = 1; index <= 3 * YK_MOST_NAMES; index++) {
            int number = 0;
            REQUIRE(yk_names_find(&names, std::to_string(index).c_str(), &number) == YK_OK);
            REQUIRE(number == std::min(index, YK_MOST_NAMES + 1));
        }
    CHECK(std::string(names.texts.items[YK_MOST_NAMES]) == "others");
    yk_names_clear(&names);
}

TEST_CASE("a clock with an offset and a drift is aligned within its fastest trip")
{
    const yk_transport transport = {send_to_first, hear_from_first};
    yk_clock_sample first, last;
    REQUIRE(yk_clock_measure(&transport, &first) == YK_OK);
    now_nanoseconds += 3600000000000;
    REQUIRE(yk_clock_measure(&transport, &last) == YK_OK);
    const yk_clock_map map = yk_clock_map_between(first, last);
    for (const int64_t time : {first.time, now_nanoseconds / 3, now_nanoseconds})
        CHECK(std::llabs(yk_clock_map_apply(&map, time) - first_ranks_clock(time)) <= 1200);

    const yk_clock_map steady = yk_clock_map_between({0, 5000, 4000}, {10000, 2000, 100});
    CHECK(yk_clock_map_apply(&steady, 7) == 2007);
}

TEST_CASE("the summary of a run that can be checked by hand")
{
    const std::unique_ptr<yk_summary, void (*)(yk_summary *)> summary(
        yk_summary_create("lp", 2, false), yk_summary_destroy);
    REQUIRE(yk_summary_add_worker(summary.get(), "0:cpu0", "cpu", 0));
    REQUIRE(yk_summary_add_worker(summary.get(), "1:cuda0", "cuda", 1));
    const int64_t ms = 1000000;
    const yk_summary_slice slices[] = {
        {YK_SLICE_KERNEL, 0, 0, "sweep", 0, 10 * ms, 0, 25, 0},
        {YK_SLICE_COPY, 1, 1, "sweep", 0, 1 * ms, 0, 0, 2000},
        {YK_SLICE_KERNEL, 1, 1, "sweep", 1 * ms, 5 * ms, 0, 75, 0},
        {YK_SLICE_SEND, 0, -1, nullptr, 3 * ms, 4 * ms, 0, 0, 64},
        {YK_SLICE_RECEIVE, 1, -1, nullptr, 3 * ms, 8 * ms, 0, 0, 64},
        {YK_SLICE_TRANSFER, 1, 1, nullptr, 4 * ms, 7 * ms, 1 * ms, 0, 500},
    };
    for (const yk_summary_slice &slice : slices)
        REQUIRE(yk_summary_add(summary.get(), &slice));
    const yk_summary_slice stray = {YK_SLICE_KERNEL, 0, 2, "sweep", 0, 0, 0, 0, 0};
    CHECK(printed(summary.get()) == R"(Yoke: 0.010000 seconds under lp, on 2 workers in 2 ranks

kernel     device          launches    seconds   share      moved
sweep      0:cpu0                 1   0.010000   25.0%        0 B
           1:cuda0                1   0.004000   75.0%     2.0 kB
(results)  1:cuda0                                          500 B

device         busy seconds  of the run
0:cpu0             0.010000      100.0%
1:cuda0            0.005000       50.0%

load balance  75.0% (the mean busy time over the longest)
transfers     2.5 kB in 2: 0.001000 s hidden, 0.003000 s exposed
messages      64 B in 1: 0.002000 s hidden, 0.003000 s exposed
)");
    CHECK_FALSE(yk_summary_add(summary.get(), &stray));
}

TEST_CASE("the summary merges what the ranks did for each loop")
{
    const yk_traced_loop loops[] = {
        {"sweep", {{false, "too small"}, {false, ""}, {true, "by gcc"}}},
        {"paused", {{true, "unseen"}, {}, {}}},
        {"absorbed", {{}, {true, "with 'sweep'"}, {}}},
        {"sweep", {{true, "in 8\ntiles"}, {false, "it has no neighbour"}, {true, "by clang"}}},
    };
    yk_timeline timeline;
    REQUIRE(yk_timeline_start(&timeline, 2, nullptr) == YK_OK);
    const std::unique_ptr<yk_timeline, void (*)(yk_timeline *)> owner(&timeline, yk_timeline_clear);
    for (const yk_traced_loop &loop : loops)
        REQUIRE(yk_timeline_add_loop(&timeline, &loop) == YK_OK);
    const std::unique_ptr<yk_summary, void (*)(yk_summary *)> summary(
        yk_summary_create("lp", 2, false), yk_summary_destroy);
    REQUIRE(yk_summary_add_worker(summary.get(), "0:cpu0", "cpu", 0));
    const yk_summary_slice slice = {YK_SLICE_KERNEL, 0, 0, "sweep", 0, 1000, 0, 25, 0};
    REQUIRE(yk_summary_add(summary.get(), &slice));
    const std::string text = printed(summary.get(), timeline.loops.items, timeline.loops.count);
    CHECK(text == printed(summary.get()) + R"(
loop      on cores
sweep     tiled on 1 of 2 ranks: in 8 tiles
          not fused: it has no neighbour
          specialised: by gcc
absorbed  not tiled
          fused on 1 of 2 ranks: with 'sweep'
          not specialised
)");
}

TEST_CASE("the summary counts an accelerator's worker and its core as one")
{
    const int cores = GENERATE(1, 9);
    const std::unique_ptr<yk_summary, void (*)(yk_summary *)> summary(
        yk_summary_create("auto", 1, false), yk_summary_destroy);
    for (int core = 0; core < cores; core++)
        REQUIRE(yk_summary_add_worker(summary.get(), "cpu", "cpu", core));
    REQUIRE(yk_summary_add_worker(summary.get(), "opencl0", "opencl", cores));
    REQUIRE(yk_summary_add_worker(summary.get(), "opencl0-core", "cpu", cores));
    for (int worker = 0; worker < cores + 2; worker++) {
        const int64_t start = worker > cores ? 4000 : 0, end = worker == cores ? 4000 : 10000;
        const yk_summary_slice slice = {YK_SLICE_KERNEL, 0, worker, "sweep", start, end, 0, 1, 0};
        REQUIRE(yk_summary_add(summary.get(), &slice));
    }
    const std::string text = printed(summary.get());
    INFO(text);
    CHECK(text.find("on " + std::to_string(cores + 1) + " workers") != std::string::npos);
    CHECK(text.find("load balance  100.0%") != std::string::npos);
    CHECK(text.find(cores == 1 ? "opencl0-core" : "9 x cpu") != std::string::npos);
}
