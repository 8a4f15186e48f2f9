// Accesses through an index, distinct writes, atomics and counters give the serial result, for
// every way of storing an array, and send little more than the rows that are another rank's.
#include "ranks/irregular_kernels.h"
#include "ranks/ranks.hpp"

#include <list>
#include <malloc.h>
#include <numeric>
#include <random>
#include <set>

using namespace ranks_test;

namespace
{

enum Storage {
    created,
    wrapped,
    local,
    periodic,
    cyclic,
    cyclic_and_wrapped,
    in_columns,
    storage_count
};

using Body = std::function<void(int64_t i, int64_t c)>;

// An array with its serial copy. An index has one axis.
struct Twin {
    yk_array *array = nullptr;
    int64_t rows = 0, width = 0;
    Values values, memory;

    uint32_t &operator()(int64_t row, int64_t column = 0)
    {
        return values[row * width + column];
    }

    yk_shape shape(int64_t first, int64_t second) const
    {
        return width == 1 ? YK_SHAPE(first) : YK_SHAPE(first, second);
    }

    yk_box box(int64_t begin, int64_t end) const
    {
        return width == 1 ? YK_BOX({begin, end}) : YK_BOX({begin, end}, {0, width});
    }

    void upload() const
    {
        REQUIRE_OK(yk_array_scatter(array, box(0, rows), 0, values.data()));
    }

    Values found() const
    {
        Values all(values.size());
        REQUIRE_OK(yk_array_gather(array, box(0, rows), YK_ALL_RANKS, all.data()));
        return all;
    }
};

struct Scene {
    Twin &make(int storage, int64_t width, const Values &values)
    {
        Twin &twin = twins.emplace_back();
        twin = {nullptr, static_cast<int64_t>(values.size()) / width, width, values, values};
        const yk_type type = width == 1 ? YK_I32 : YK_U32;
        const yk_shape shape = twin.shape(twin.rows, width);
        if (storage == local) {
            // Higher ranks own lower rows.
            const int64_t place = size_of() - 1 - rank_in(), begin = twin.rows * place / size_of();
            const yk_box own = twin.box(begin, twin.rows * (place + 1) / size_of());
            REQUIRE_OK(yk_array_wrap_local(ranks, &twin.array, twin.memory.data() + begin * width,
                                           type, shape, own, own));
        } else if (storage == wrapped || storage == cyclic_and_wrapped) {
            REQUIRE_OK(yk_array_wrap(ranks, &twin.array, twin.memory.data(), type, shape));
        } else {
            REQUIRE_OK(yk_array_create(ranks, &twin.array, type, shape));
        }
        if (storage == periodic)
            REQUIRE_OK(yk_array_set_periodic(twin.array, 0));
        if (storage == cyclic || storage == cyclic_and_wrapped)
            REQUIRE_OK(yk_array_distribute_cyclic(twin.array, twin.shape(0, 2 - size_of() % 2),
                                                  twin.shape(23, 1)));
        if (storage == in_columns)
            REQUIRE_OK(yk_array_distribute(twin.array, twin.shape(width == 1 ? 0 : 1, 0)));
        if (storage != local && storage != wrapped)
            twin.upload();
        return twin;
    }

    Values drawn(int64_t length, uint32_t limit)
    {
        Values values(length);
        for (uint32_t &value : values)
            value = random() % limit;
        return values;
    }

    Twin &data(int storage, int64_t rows)
    {
        return make(storage, WIDTH, drawn(rows * WIDTH, 1U << 30));
    }

    Values shuffled(int64_t count, int64_t rows)
    {
        Values values(rows);
        std::iota(values.begin(), values.end(), 0);
        std::shuffle(values.begin(), values.end(), random);
        values.resize(count);
        return values;
    }

    void run(const yk_kernel *kernel, Twin &at, yk_arg x, yk_arg y, const Body &body) const
    {
        const yk_box range = YK_BOX({0, at.rows});
        REQUIRE_OK(as_tasks ? YK_TASK(ranks, kernel, range, yk_own(at.array), x, y)
                            : YK_FOR(ranks, kernel, range, yk_own(at.array), x, y));
        for (int64_t i = 0; i < at.rows; i++)
            for (int64_t c = 0; c < WIDTH; c++)
                body(i, c);
    }

    void gather(Twin &at, Twin &x, Twin &y) const
    {
        run(irregular.gather, at, YK_INDEXED(x.array, at.array), yk_own(y.array),
            [&](int64_t i, int64_t c) { y(i, c) = 3 * y(i, c) + x(at(i), c); });
    }

    void gather_two(Twin &at, Twin &other, Twin &x, Twin &y, yk_span range, bool as_one) const
    {
        const yk_arg both = YK_INDEXED(x.array, at.array, other.array);
        REQUIRE_OK(YK_FOR(ranks, irregular.gather_two, YK_BOX({range.begin, range.end}),
                          yk_own(at.array), yk_own(other.array),
                          as_one ? both : YK_INDEXED(x.array, at.array),
                          as_one ? both : YK_INDEXED(x.array, other.array), yk_own(y.array)));
        for (int64_t i = range.begin; i < range.end; i++)
            for (int64_t c = 0; c < WIDTH; c++)
                y(i, c) += x(at(i), c) + 3 * x(other(i), c);
    }

    void scatter(Twin &at, Twin &x, Twin &y, yk_arg target) const
    {
        run(irregular.scatter, at, yk_own(x.array), target,
            [&](int64_t i, int64_t c) { y(at(i), c) = x(i, c); });
    }

    void update(Twin &at, Twin &x, Twin &y, yk_arg target) const
    {
        run(irregular.update, at, yk_own(x.array), target, [&](int64_t i, int64_t c) {
            y(at(i), c) = c == i % 5 ? y(at(i), c) : 3 * y(at(i), c) + x(i, c);
        });
    }

    void add(Twin &at, Twin &x, Twin &y, yk_arg target) const
    {
        Twin old = x;
        run(irregular.add, at, YK_INDEXED(x.array, at.array), target,
            [&](int64_t i, int64_t c) { y(at(i), c) += old(at(i), c) + i; });
    }

    void shift(Twin &at, int by, int64_t rows) const
    {
        REQUIRE_OK(YK_FOR(ranks, irregular.shift, YK_BOX({0, at.rows}), yk_own(at.array),
                          yk_int(by), yk_int(rows)));
        for (uint32_t &row : at.values)
            row = (row + by) % rows;
    }

    void verify() const
    {
        for (const Twin &twin : twins)
            CHECK_SAME(twin.found(), twin.values);
    }

    // By all ranks together.
    int64_t bytes_during(const std::function<void()> &work) const
    {
        auto bytes = static_cast<int64_t>(ranks.sent_during(work).bytes);
        MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_SUM, world());
        return bytes;
    }

    std::list<Twin> twins;
    Ranks ranks;
    std::mt19937 random{18}; // NOLINT(cert-msc32-c,cert-msc51-cpp): the same on every rank
    bool as_tasks = false;
};

// The rows that the ranks name and do not own.
int64_t ghost_rows(Twin &at, const Twin &x)
{
    const yk_span part = yk_array_owned(at.array).axis[0], own = yk_array_owned(x.array).axis[0];
    std::set<uint32_t> rows;
    for (int64_t i = part.begin; i < part.end; i++)
        if (at(i) < own.begin || at(i) >= own.end)
            rows.insert(at(i));
    auto count = static_cast<int64_t>(rows.size());
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, world());
    return count;
}

constexpr int64_t row_bytes = WIDTH * sizeof(uint32_t);

// One word from each rank to each other.
int64_t word_bytes()
{
    return int64_t{8} * size_of() * (size_of() - 1);
}

void read_and_write(Scene &s, int storage, int64_t count, int64_t rows)
{
    Twin &any = s.make((storage + 1) % storage_count, 1, s.drawn(count, rows));
    Twin &distinct = s.make(storage, 1, s.shuffled(count, rows));
    Twin &small = s.data((storage + 3) % storage_count, count), &x = s.data(storage, rows),
         &y = s.data(storage, rows);
    for (int step = 0; step < 3; step++) {
        s.gather(any, x, small);
        s.gather(distinct, y, small);
        s.add(any, x, y, YK_INDEXED(y.array, any.array));
        s.update(distinct, small, x, YK_INDEXED(x.array, distinct.array));
        s.add(any, y, y, YK_INDEXED(y.array, any.array));
        s.add(distinct, x, y, yk_all(y.array));
        s.gather(any, y, small);
        s.update(distinct, small, y, yk_distinct(yk_all(y.array)));
        s.run(irregular.least, any, yk_own(small.array),
              yk_accumulate(YK_INDEXED(x.array, any.array)),
              [&](int64_t i, int64_t c) { x(any(i), c) = std::min(x(any(i), c), small(i, c)); });
        s.gather(any, x, small);
        s.gather(any, y, small);
        s.shift(distinct, 1 + 40 * step, rows);
        const yk_arg target = YK_INDEXED(x.array, distinct.array);
        s.scatter(distinct, small, x, step == 1 ? yk_overwrite(target) : target);
        if (step == 1)
            REQUIRE_OK(yk_wait(s.ranks));
    }
}

} // namespace

TEST_CASE("rows are read, written and merged through an index")
{
    Scene s;
    s.as_tasks = GENERATE(false, true);
    for (int storage = 0; storage < storage_count; storage++) {
        CAPTURE(s.as_tasks, storage);
        read_and_write(s, storage, 150, 211);
        read_and_write(s, storage, 2, 3);
        s.verify();
        for (const Twin &twin : s.twins)
            REQUIRE_OK(yk_array_destroy(twin.array));
        s.twins.clear();
    }
}

TEST_CASE("a rank may name no row at all")
{
    Scene s;
    const int64_t rows = 100;
    Values named = s.drawn(rows, rows);
    std::fill(named.begin(), named.begin() + 60, SKIPPED);
    Twin &at = s.make(created, 1, named), &x = s.data(created, rows);
    for (int storage = 0; storage < storage_count; storage++) {
        Twin &y = s.data(storage, rows);
        s.run(irregular.least, at, yk_own(x.array),
              yk_clipped(yk_accumulate(YK_INDEXED(y.array, at.array))), [&](int64_t i, int64_t c) {
                  if (at(i) < rows)
                      y(at(i), c) = std::min(y(at(i), c), x(i, c));
              });
    }
    s.verify();
}

TEST_CASE("ranks write different elements of one row")
{
    Scene s;
    for (int storage = 0; storage < storage_count; storage++) {
        const int64_t count = 120, rows = 31;
        Twin &at = s.make(created, 1, Values(count));
        for (int64_t i = 0; i < count; i++)
            at(i) = i % rows;
        at.upload();
        Twin &x = s.data(created, count);
        for (const bool is_indexed : {false, true}) {
            Twin &y = s.data(storage, rows);
            s.run(irregular.one_column, at, yk_own(x.array),
                  yk_distinct(is_indexed ? YK_INDEXED(y.array, at.array) : yk_all(y.array)),
                  [&](int64_t i, int64_t c) {
                      y(at(i), c) = c == i % WIDTH ? x(i, c) : y(at(i), c);
                  });
        }
    }
    s.verify();
}

TEST_CASE("ranks overwrite a row together")
{
    Scene s;
    const int64_t rows = 31, count = rows * WIDTH;
    Values named(count);
    for (int64_t i = 0; i < count; i++)
        named[i] = i % rows;
    Twin &at = s.make(created, 1, named), &x = s.data(created, count), &y = s.data(created, rows);
    s.run(irregular.one_column, at, yk_own(x.array),
          yk_overwrite(yk_distinct(YK_INDEXED(y.array, at.array))),
          [&](int64_t i, int64_t c) { y(at(i), c) = c == i % WIDTH ? x(i, c) : y(at(i), c); });
    s.verify();
}

TEST_CASE("distinct writes replace whatever each rank had in a wrapped output")
{
    Scene s;
    for (const int64_t rows : {90, 2100})
        for (const bool is_indexed : {false, true}) {
            Twin &at = s.make(created, 1, s.shuffled(rows, rows)), &x = s.data(created, rows);
            Twin &y = s.data(wrapped, rows);
            for (uint32_t &value : y.memory)
                value *= 1 + 2 * rank_in();
            s.scatter(at, x, y,
                      yk_distinct(is_indexed ? YK_INDEXED(y.array, at.array) : yk_all(y.array)));
        }
    s.verify();
}

TEST_CASE("two indices may name different rows of one span", "[lone device]")
{
    Scene s;
    const int64_t rows = 1200, count = 120;
    Values first(count), second(count);
    // Each rank names both ends of every owner's rows, through each index.
    for (int64_t i = 0; i < count; i++) {
        const int64_t owned = rows / size_of(), begin = i % size_of() * owned,
                      turn = i / size_of() % 3;
        first[i] = begin + (turn == 0 ? 0 : turn == 1 ? owned - 1 : 7);
        second[i] = begin + (turn == 0 ? 0 : turn == 1 ? owned - 1 : 19);
    }
    Twin &at = s.make(created, 1, first), &other = s.make(created, 1, second);
    Twin &x = s.data(created, rows), &y = s.data(created, count);
    Twin &any = s.make(created, 1, s.drawn(rows, count));
    for (int step = 0; step < 4; step++) {
        s.gather(any, y, x);
        s.gather_two(at, other, x, y, {0, count}, false);
    }
    s.verify();
}

// A device keeps lists too, up to a share of its memory.
TEST_CASE("row lists do not pile up as the range or a second index changes", "[cores]")
{
    Scene s;
    const int64_t rows = 40000;
    const bool range_changes = GENERATE(false, true);
    Twin &at = s.make(created, 1, s.drawn(rows, rows)),
         &other = s.make(created, 1, s.drawn(rows, rows));
    Twin &x = s.data(created, rows), &y = s.data(created, rows);
    int64_t heap = 0;
    for (int step = 0; step < 160; step++) {
        if (!range_changes)
            s.shift(other, 1, rows);
        const int64_t edge = range_changes ? step : 0;
        s.gather_two(at, other, x, y, {edge, rows - edge}, true);
        REQUIRE_OK(yk_wait(s.ranks));
        const struct mallinfo2 now = mallinfo2();
        if (step == 20 || step == 159)
            heap = static_cast<int64_t>(now.uordblks + now.hblkhd) - heap;
    }
    // Each step's lists take some 300 kB.
    CHECK(heap < 12 << 20);
    s.verify();
}

TEST_CASE("windows that overlap are merged, and send only the overlap")
{
    Scene s;
    const int64_t rows = 400;
    Values neighbours(rows);
    for (int64_t i = 0; i < rows; i++)
        neighbours[i] = i % 6 < 3 ? std::min(i + 3, rows - 1) : i - 3;
    neighbours[rows - 1] = rows - 4, neighbours[rows - 2] = rows - 2,
                      neighbours[rows - 3] = rows - 3;
    Twin &at = s.make(created, 1, neighbours), &x = s.data(wrapped, rows);
    for (int storage = 0; storage < storage_count; storage++) {
        Twin &y = s.data(storage, rows);
        const yk_arg window = yk_clipped(YK_MAP(y.array, yk_window(0, -3, 3), yk_whole()));
        const int64_t merged = s.bytes_during([&] { s.add(at, x, y, window); }),
                      written = s.bytes_during([&] { s.update(at, x, y, yk_distinct(window)); });
        const int64_t overlap = 6 * row_bytes * (size_of() - 1);
        if (storage == periodic)
            CHECK(merged == overlap);
        if (storage == created)
            CHECK(written == 2 * overlap);
    }
    s.verify();
}

TEST_CASE("a large box that all may write travels once, and then only its changes")
{
    Scene s;
    const int64_t rows = 2100;
    for (int storage = 0; storage < storage_count; storage++) {
        CAPTURE(storage);
        Twin &y = s.data(storage, rows);
        // With two iterations, some ranks have none.
        for (const int64_t count : {60, 61, 62, 63, 64, 65, 2, 66}) {
            Twin &at = s.make(created, 1, s.shuffled(count, rows)), &x = s.data(created, count);
            const auto update = [&] { s.update(at, x, y, yk_distinct(yk_all(y.array))); };
            if (storage != created || count < 61 || count == 66)
                update();
            else
                CHECK(s.bytes_during(update) <=
                      count * (row_bytes + 2) * (size_of() - 1) + word_bytes());
            if (count == 2 || count == 66)
                s.gather(at, y, x);
        }
    }
    s.verify();
}

TEST_CASE("counters hand out each slot once over all ranks")
{
    Scene s;
    const int64_t count = 140, bins = 9;
    for (int storage = 0; storage < storage_count; storage++)
        for (const bool is_indexed : {false, true}) {
            CAPTURE(storage, is_indexed);
            Twin &at = s.make(created, 1, s.drawn(count, bins));
            Twin &next = s.data(storage, bins), &list = s.data(storage, bins * count);
            for (int64_t bin = 0; bin < bins; bin++)
                next(bin) = bin * count;
            next.upload();
            s.run(irregular.enlist, at,
                  is_indexed ? YK_INDEXED(next.array, at.array) : yk_all(next.array),
                  yk_distinct(yk_all(list.array)), [&](int64_t i, int64_t c) {
                      if (c == 0)
                          list(next(at(i))++) = i + 1;
                  });
            // The order within a bin is open.
            Values found = list.found();
            for (int64_t bin = 0; bin < bins; bin++)
                for (int64_t last = bin * count; last < next(bin); last++)
                    for (int64_t slot = bin * count; slot < last; slot++)
                        if (found[slot * WIDTH] > found[last * WIDTH])
                            std::swap(found[slot * WIDTH], found[last * WIDTH]);
            CHECK_SAME(found, list.values);
            CHECK_SAME(next.found(), next.values);
        }
}

TEST_CASE("only ghost rows travel, and their lists only once")
{
    Scene s;
    const int64_t rows = 6000, count = 2000;
    const Storage storage = GENERATE(created, wrapped);
    Twin &at = s.make(storage, 1, s.drawn(count, rows));
    Twin &x = s.data(created, rows), &y = s.data(created, rows), &small = s.data(created, count);
    const int64_t ghosts = ghost_rows(at, x);
    const auto add = [&] { s.add(at, x, y, YK_INDEXED(y.array, at.array)); };
    const int64_t lists = s.bytes_during(add) - 2 * ghosts * row_bytes;
    CHECK(lists >= ghosts);
    CHECK(lists <= ghosts + ghosts / 20 + 2 * word_bytes());

    // After a wait the ranks tell each other that a wrapped index is as it was.
    const int64_t words = storage == wrapped ? word_bytes() : 0;
    CHECK(s.bytes_during([&] { s.gather(at, x, small), s.gather(at, x, small); }) == words);
    CHECK(s.bytes_during([&] { add(), s.gather(at, y, small), add(); }) ==
          3 * ghosts * row_bytes + words);
    s.verify();
}

TEST_CASE("whole rows that are overwritten are not fetched")
{
    Scene s;
    const int64_t rows = 3000;
    Twin &at = s.make(created, 1, s.shuffled(rows, rows));
    Twin &x = s.data(created, rows), &y = s.data(created, rows);
    for (int step = 0; step < 3; step++) {
        s.shift(at, 700, rows);
        const int64_t ghosts = ghost_rows(at, y);
        const int64_t bytes = s.bytes_during(
            [&] { s.scatter(at, x, y, yk_overwrite(YK_INDEXED(y.array, at.array))); });
        CHECK(bytes <= ghosts * (row_bytes + 1) + 3 * word_bytes());
    }
    s.verify();
}

TEST_CASE("every rank refuses a wrong index alike, and goes on")
{
    Scene s;
    const int64_t rows = 90;
    Twin &at = s.make(GENERATE(created, local, cyclic), 1, s.shuffled(rows, rows));
    Twin &x = s.data(created, rows), &y = s.data(created, rows);
    const uint32_t right = at(rows - 2);
    for (const uint32_t wrong : {uint32_t{rows}, at(1), at(rows - 3)}) {
        at(rows - 2) = wrong;
        at.upload();
        for (int attempt = 0; attempt < 2; attempt++) {
            CHECK(YK_FOR(s.ranks, irregular.scatter, YK_BOX({0, rows}), yk_own(at.array),
                         yk_own(x.array), YK_INDEXED(y.array, at.array)) == YK_ERROR_ACCESS);
            CHECK_THAT(yk_error_message(), Mentions("] is " + std::to_string(wrong) + ", "));
            CHECK_THAT(yk_error_message(), Mentions(wrong == rows ? "at[88]" : "iteration names"));
        }
        if (wrong < rows)
            s.gather(at, y, x);
    }
    at(rows - 2) = right;
    at.upload();
    s.update(at, x, y, YK_INDEXED(y.array, at.array));
    s.verify();
}

TEST_CASE("a repeated row is refused though another loop has read the new index first")
{
    Scene s;
    const int64_t rows = 90;
    Values named = s.shuffled(rows, rows);
    named[0] = SKIPPED;
    Twin &at = s.make(created, 1, named), &x = s.data(created, rows), &y = s.data(created, rows);
    const yk_arg target = yk_clipped(YK_INDEXED(y.array, at.array));
    const auto scatter = [&] {
        return YK_FOR(s.ranks, irregular.scatter, YK_BOX({0, rows}), yk_own(at.array),
                      yk_own(x.array), target);
    };
    REQUIRE_OK(scatter());
    at(0) = at(1);
    at.upload();
    s.run(irregular.least, at, yk_own(x.array), yk_accumulate(target), [](int64_t, int64_t) {});
    CHECK(scatter() == YK_ERROR_ACCESS);
    CHECK_THAT(yk_error_message(), Mentions("iteration names"));
}
