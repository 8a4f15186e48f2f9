// Arrays that change length, and rows that change rank.
#include "column.hpp"

using namespace test;

namespace
{

void resize(Column &column, int64_t rows)
{
    REQUIRE_OK(yk_array_resize(column.array, rows));
    column.expected.resize(static_cast<size_t>(rows) * column.row_bytes);
}

int64_t owned_rows(const Column &column)
{
    const yk_box owned = yk_array_owned(column.array);
    return owned.axis[0].end - owned.axis[0].begin;
}

// Returns how many of this rank's rows are to leave it.
int64_t migrate(Runtime &runtime, Column &ranks, Column &first, Column &second)
{
    const int rank = yk_rank(runtime);
    const yk_span before = yk_array_owned(ranks.array).axis[0];
    yk_span after = {0, 0};
    int64_t leaving = 0;
    for (int64_t row = 0; row < static_cast<int64_t>(ranks.rows()); row++) {
        const auto to = ranks.at<int32_t>(static_cast<size_t>(row));
        after = {after.begin + (to < rank), after.end + (to <= rank)};
        leaving += row >= before.begin && row < before.end && to != rank;
    }
    const Rows order = order_of<int32_t>(ranks);
    REQUIRE_OK(yk_migrate(ranks.array, YK_ARRAYS(first.array, second.array)));
    for (Column *each : {&ranks, &first, &second}) {
        each->expect_rows(*each, order);
        REQUIRE(yk_array_owned(each->array).axis[0].begin == after.begin);
        REQUIRE(yk_array_owned(each->array).axis[0].end == after.end);
    }
    return leaving;
}

} // namespace

TEST_CASE("an array keeps its values as its length changes, and new rows are zero", "[resize]")
{
    Runtime runtime;
    Random random(1);
    Column x = small_numbers(runtime, 1, 1000, random);
    Column matrix = stored<int32_t>(runtime, YK_SHAPE(0, 3), random);
    Column tiled = column<int32_t>(runtime, YK_SHAPE(500), random);
    REQUIRE_OK(yk_array_distribute_cyclic(tiled.array, YK_SHAPE(0), YK_SHAPE(700)));
    x.store();
    tiled.store();
    for (const int64_t rows : {2, 3000, 2990, 3005, 9000, 8000, 8500, 100, 1, 0, 40}) {
        CAPTURE(rows);
        for (Column *each : {&x, &matrix, &tiled})
            resize(*each, rows);
        // Often enough to be cached, and to leave no zeros behind.
        for (int pass = 0; pass < 4; pass++) {
            REQUIRE_OK(stir(runtime, x.array));
            x.expect_stirred();
        }
        for (Column *each : {&matrix, &tiled}) {
            each->check();
            for (char &byte : each->expected)
                byte = static_cast<char>(random.bits());
            each->store();
        }
        if (rows % 1000 != 0)
            x.check();
        REQUIRE(std::abs(owned_rows(x) - rows / yk_rank_count(runtime)) <= 1);
    }
}

TEST_CASE("resizing at every step moves little, and old plans do not come back", "[resize]")
{
    Runtime runtime;
    Random random(2);
    const int64_t rows = 30000, steps = 270;
    Column x = small_numbers(runtime, rows, 1000, random);
    x.store();
    for (int64_t step = 0; step < steps; step++) {
        if (step == 4) {
            REQUIRE_OK(yk_wait(runtime));
            REQUIRE_OK(yk_usage_reset(runtime));
        }
        resize(x, step % 2 == 0 ? rows + step : rows);
        for (int pass = 0; pass < (step % 256 < 4 ? 3 : 1); pass++) {
            REQUIRE_OK(stir(runtime, x.array));
            x.expect_stirred();
        }
    }
    REQUIRE_OK(yk_wait(runtime));
    const uint64_t changed_bytes = 4 * steps * steps;
    REQUIRE(yk_rank_messages(runtime)->bytes < changed_bytes);
    if (yk_device_count(runtime) == 1)
        REQUIRE(yk_device_usage(runtime, 0)->bytes_moved < 2 * changed_bytes);
    x.check();
}

TEST_CASE("a periodic array wraps around at its new end", "[resize]")
{
    Runtime runtime;
    Random random(3);
    Column x = small_numbers(runtime, 50, 1000, random), y = small_numbers(runtime, 50, 1, random);
    REQUIRE_OK(yk_array_set_periodic(x.array, 0));
    x.store();
    for (const size_t rows : {50, 47, 60, 2, 9}) {
        CAPTURE(rows);
        resize(x, static_cast<int64_t>(rows));
        resize(y, static_cast<int64_t>(rows));
        REQUIRE_OK(stir(runtime, x.array));
        REQUIRE_OK(add_neighbours(runtime, x.array, y.array));
        x.expect_stirred();
        for (size_t row = 0; row < rows; row++)
            y.set(row, x.at<int32_t>((row + rows - 1) % rows) + x.at<int32_t>((row + 1) % rows));
        y.check();
    }
}

TEST_CASE("what cannot be resized or migrated is refused", "[mistakes]")
{
    std::vector<int32_t> memory(10);
    Runtime runtime;
    Random random(4);
    Column x = small_numbers(runtime, 10, 1000, random),
           ranks = small_numbers(runtime, 10, 1, random);
    x.store();
    yk_array *wrapped = runtime.wrap(memory);
    refused(yk_array_resize(wrapped, 5), YK_ERROR_STATE, "is wrapped");
    refused(yk_migrate(ranks.array, YK_ARRAYS(wrapped)), YK_ERROR_STATE, "is wrapped");
    refused(yk_array_resize(x.array, -1), YK_ERROR_ARGUMENT, "negative");
    refused(yk_array_resize(x.array, INT64_MAX), YK_ERROR_ARGUMENT, "2^50");
    for (const int32_t rank : {-1, yk_rank_count(runtime)}) {
        ranks.set<int32_t>(7, rank);
        ranks.store();
        refused(yk_migrate(ranks.array, YK_ARRAYS(x.array)), YK_ERROR_ARGUMENT,
                "row 7 is to go to rank " + std::to_string(rank));
        ranks.check();
    }

    yk_sequence *sequence = nullptr;
    REQUIRE_OK(yk_record_begin(runtime));
    REQUIRE_OK(stir(runtime, x.array));
    refused(yk_array_resize(x.array, 20), YK_ERROR_STATE, "yk_record_end");
    REQUIRE_OK(yk_record_end(runtime, &sequence));
    resize(x, 20);
    refused(yk_replay(sequence), YK_ERROR_STATE, "resized");
    x.check();
}

TEST_CASE("each rank owns the rows that were sent to it, and only those travel", "[migrate]")
{
    Runtime runtime;
    Random random(5);
    const int64_t rows = 20003;
    const int count = yk_rank_count(runtime);
    Column ranks = small_numbers(runtime, rows, count, random);
    Column x = small_numbers(runtime, rows, 1000, random);
    Column vectors = stored<int32_t>(runtime, YK_SHAPE(rows, 3), random);
    x.store();
    for (int step = 0; step < 7; step++) {
        CAPTURE(step);
        // Mostly a few move. Then all go to the last rank, and then all but the second get some.
        for (size_t row = 0; row < ranks.rows(); row++) {
            const int32_t any = random.below(count);
            if (step == 3 || step == 4 || random.one_in(50))
                ranks.set<int32_t>(row, step == 3 ? count - 1 : step == 4 && any == 1 ? 0 : any);
        }
        ranks.store();
        REQUIRE_OK(stir(runtime, x.array));
        x.expect_stirred();
        REQUIRE_OK(yk_wait(runtime));
        REQUIRE_OK(yk_usage_reset(runtime));
        const int64_t leaving = migrate(runtime, ranks, x, vectors);
        REQUIRE_OK(stir(runtime, x.array));
        x.expect_stirred();
        REQUIRE_OK(yk_wait(runtime));
        REQUIRE(yk_rank_messages(runtime)->bytes <= static_cast<uint64_t>(20 * leaving + 1000));
        for (const Column *each : {&ranks, &x, &vectors})
            each->check();
    }

    // The blocks stay uneven, and the last rank gets the new rows.
    const int64_t owned = owned_rows(x);
    resize(x, rows + 50);
    REQUIRE(owned_rows(x) == owned + (yk_rank(runtime) == count - 1 ? 50 : 0));
    x.expect_rows(x, order_of<int32_t>(x));
    REQUIRE_OK(yk_sort(x.array, 0, nullptr));
    x.check();
}

TEST_CASE("an element's owner is the rank whose block has it", "[migrate]")
{
    Runtime runtime;
    Random random(6);
    const int64_t height = 13, width = 11;
    for (int layout = 0; layout < 3; layout++) {
        CAPTURE(layout);
        Column grid = column<int32_t>(runtime, YK_SHAPE(height, width), random);
        REQUIRE_OK(layout == 2
                       ? yk_array_distribute_cyclic(grid.array, YK_SHAPE(1, 0), YK_SHAPE(4, 2))
                       : yk_array_distribute(grid.array, YK_SHAPE(layout, 0)));
        REQUIRE_OK(yk_array_set_periodic(grid.array, 1));
        const yk_box owned = yk_array_owned(grid.array);
        Column cells = small_numbers(runtime, height * width + 2, 1, random), ranks = cells;
        for (int64_t cell = -1; cell <= height * width; cell++) {
            const int64_t at[] = {cell < 0 ? -1 : cell / width, cell % width};
            const int64_t wrapped[] = {at[0], at[1] - width};
            const int owner = yk_array_owner(grid.array, at);
            const bool is_owned = at[0] >= owned.axis[0].begin && at[0] < owned.axis[0].end &&
                                  at[1] >= owned.axis[1].begin && at[1] < owned.axis[1].end;
            if (layout < 2)
                REQUIRE((owner == yk_rank(runtime)) == is_owned);
            else
                REQUIRE(owner ==
                        (at[0] < 0 || at[0] == height ? -1 : at[1] / 2 % yk_rank_count(runtime)));
            REQUIRE(yk_array_owner(grid.array, wrapped) == owner);
            cells.set(static_cast<size_t>(cell + 1), static_cast<int32_t>(cell));
            ranks.set<int32_t>(static_cast<size_t>(cell + 1), owner);
        }
        cells.store();
        REQUIRE_OK(yk_array_owners(grid.array, cells.array, ranks.array));
        ranks.check();
        Column narrow = column<uint8_t>(runtime, YK_SHAPE(height * width + 2), random);
        CHECK(yk_array_owners(grid.array, cells.array, narrow.array) == YK_ERROR_ARGUMENT);
        CHECK_THAT(yk_error_message(), Mentions("cannot be -1"));
    }
}
