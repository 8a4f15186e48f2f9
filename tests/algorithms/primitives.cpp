// Scan, compaction and sorting, against serial references.
#include "column.hpp"

#include <future>
#include <limits>

using namespace test;

namespace
{

// Reals get small whole numbers, whose sums are exact in any order.
template <class T, class Sum> void check_scans(Runtime &runtime)
{
    Random random(1);
    yk_array *total = runtime.scalar<T>();
    for (const int64_t rows : lengths(runtime))
        for (const yk_scan_kind kind : {YK_EXCLUSIVE, YK_INCLUSIVE}) {
            CAPTURE(rows, kind, sizeof(T));
            Column in = column<T>(runtime, YK_SHAPE(rows), random);
            for (size_t row = 0; std::is_floating_point<T>::value && row < in.rows(); row++)
                in.set(row, static_cast<T>(random.between(-9, 20)));
            in.store();
            const bool in_place = (kind == YK_INCLUSIVE) == (rows % 2 == 0);
            Column out = in_place ? in : stored<T>(runtime, YK_SHAPE(rows), random);
            Sum sum = 0;
            for (size_t row = 0; row < in.rows(); row++) {
                const Sum before = sum;
                sum = static_cast<Sum>(sum + static_cast<Sum>(in.at<T>(row)));
                out.set(row, static_cast<T>(kind == YK_INCLUSIVE ? sum : before));
            }
            REQUIRE_OK(yk_scan(in.array, out.array, kind, total));
            out.check();
            REQUIRE(get<T>(total) == static_cast<T>(sum));
            if (!in_place)
                in.check();
        }
}

template <class T> T odd_key(Random &random)
{
    using limits = std::numeric_limits<T>;
    const T keys[] = {T(0),
                      static_cast<T>(-0.0),
                      T(1),
                      limits::lowest(),
                      limits::max(),
                      limits::denorm_min(),
                      limits::infinity(),
                      static_cast<T>(-limits::infinity()),
                      limits::quiet_NaN()};
    return keys[random.below(9)];
}

// Half of the keys are the type's extremes, so many are equal and the values show the order.
template <class T, class Value> void check_sorts(Runtime &runtime)
{
    Random random(2);
    for (const int64_t rows : lengths(runtime)) {
        CAPTURE(rows, type_of<T>());
        Column keys = column<T>(runtime, YK_SHAPE(rows), random);
        for (size_t row = 0; row < keys.rows(); row++)
            if (random.one_in(2))
                keys.set(row, odd_key<T>(random));
        keys.store();
        Column values = stored<Value>(runtime, YK_SHAPE(rows), random);
        const Rows order = order_of<T>(keys);
        keys.expect_rows(keys, order);
        values.expect_rows(values, order);
        REQUIRE_OK(yk_sort(keys.array, YK_ARRAYS(values.array)));
        keys.check();
        values.check();
        REQUIRE_OK(yk_array_destroy(keys.array));
    }
}

Rows set_rows(const Column &flags)
{
    Rows rows;
    for (size_t row = 0; row < flags.rows(); row++)
        if (flags.at<int32_t>(row) != 0)
            rows.push_back(row);
    return rows;
}

uint64_t bytes_moved(yk_runtime *runtime)
{
    REQUIRE_OK(yk_wait(runtime));
    return yk_device_usage(runtime, yk_device_count(runtime) - 1)->bytes_moved;
}

} // namespace

TEST_CASE("prefix sums are those of a serial loop", "[scan]")
{
    Runtime runtime;
    check_scans<int64_t, uint64_t>(runtime);
    check_scans<float, double>(runtime);
}

TEST_CASE("a sort is stable, and puts NaNs last", "[sort]")
{
    Runtime runtime;
    check_sorts<int32_t, uint32_t>(runtime);
    check_sorts<double, int64_t>(runtime);
}

// An accelerator would build some fifty kernels.
TEST_CASE("every type of number can be scanned and sorted", "[types]")
{
    Runtime runtime;
    check_scans<int8_t, uint8_t>(runtime);
    check_scans<uint16_t, uint16_t>(runtime);
    check_scans<int32_t, uint32_t>(runtime);
    check_scans<double, double>(runtime);
    check_sorts<int8_t, float>(runtime);
    check_sorts<uint8_t, int16_t>(runtime);
    check_sorts<int16_t, double>(runtime);
    check_sorts<uint16_t, uint32_t>(runtime);
    check_sorts<uint32_t, uint64_t>(runtime);
    check_sorts<int64_t, int8_t>(runtime);
    check_sorts<uint64_t, int32_t>(runtime);
    check_sorts<float, float>(runtime);
}

TEST_CASE("a sort skips digits that do not vary, and moves rows of any shape", "[sort]")
{
    Runtime runtime;
    Random random(3);
    for (const uint32_t varying : {0U, 0x5U, 0x3f00U, 0x80000001U, 0x00f0f0f0U}) {
        CAPTURE(varying);
        const int64_t rows = 20011;
        Column keys = column<int32_t>(runtime, YK_SHAPE(rows), random);
        for (size_t row = 0; row < keys.rows(); row++)
            keys.set(row, (random.bits() & varying) | 0x4000042U);
        keys.store();
        Column alone = column<int32_t>(runtime, YK_SHAPE(rows), random);
        alone.expected = keys.expected;
        alone.store();
        Column vectors = stored<int32_t>(runtime, YK_SHAPE(rows, 3), random);
        Column blocks = stored<uint8_t>(runtime, YK_SHAPE(rows, 2, 3, 5), random);
        const Rows order = order_of<int32_t>(keys);
        REQUIRE_OK(yk_sort(keys.array, YK_ARRAYS(vectors.array, blocks.array)));
        REQUIRE_OK(yk_sort(alone.array, 0, nullptr));
        for (Column *each : {&keys, &alone, &vectors, &blocks}) {
            each->expect_rows(*each, order);
            each->check();
        }
    }
}

TEST_CASE("compaction keeps the flagged rows in order, and leaves the rest", "[compact]")
{
    Runtime runtime;
    Random random(4);
    yk_array *kept = runtime.scalar<int32_t>();
    for (const int64_t rows : lengths(runtime))
        for (const int percent : {0, 37, 100}) {
            CAPTURE(rows, percent);
            Column flags = column<int32_t>(runtime, YK_SHAPE(rows), random);
            for (size_t row = 0; row < flags.rows(); row++)
                flags.set<int32_t>(row, random.below(100) < percent ? 256 << random.below(9) : 0);
            flags.store();
            Column from = stored<int32_t>(runtime, YK_SHAPE(rows, 3), random);
            Column to = stored<int32_t>(runtime, YK_SHAPE(rows, 3), random);
            const Rows order = set_rows(flags);
            to.expect_rows(from, order);
            flags.expect_rows(flags, order);
            yk_array *const targets[] = {flags.array, to.array};
            REQUIRE_OK(yk_compact(flags.array, YK_ARRAYS(flags.array, from.array), targets, kept));
            REQUIRE(get<int32_t>(kept) == static_cast<int32_t>(order.size()));
            for (const Column *each : {&flags, &from, &to})
                each->check();
        }
}

TEST_CASE("structs, complex numbers and bool can be rows and flags", "[compact]")
{
    struct Particle {
        int16_t parts[7];
    };
    struct alignas(32) Wide {
        double parts[4];
    };
    Runtime runtime;
    Random random(8);
    const yk_shape shape = YK_SHAPE(5003);
    Column flags(runtime, YK_BOOL, 1, shape, random);
    Rows order;
    for (size_t row = 0; row < flags.rows(); row++) {
        flags.set(row, random.one_in(3));
        if (flags.at<bool>(row))
            order.push_back(row);
    }
    Column particles(runtime, YK_STRUCT(Particle), sizeof(Particle), shape, random);
    Column wide(runtime, YK_STRUCT(Wide), sizeof(Wide), shape, random);
    Column waves(runtime, YK_C32, 8, shape, random);
    Column keys = small_numbers(runtime, shape.extent[0], 1000, random);
    for (const Column *each : {&flags, &particles, &wide, &waves, &keys})
        each->store();
    REQUIRE_OK(yk_compact(flags.array, YK_ARRAYS(particles.array, wide.array, waves.array), nullptr,
                          nullptr));
    REQUIRE_OK(yk_sort(keys.array, YK_ARRAYS(particles.array)));
    for (Column *each : {&particles, &wide, &waves})
        each->expect_rows(*each, order);
    particles.expect_rows(particles, order_of<int32_t>(keys));
    for (const Column *each : {&particles, &wide, &waves})
        each->check();
    refused(yk_sort(waves.array, 0, nullptr), YK_ERROR_ARGUMENT, "not integers or reals");
}

TEST_CASE("wrapped, strided and tiled arrays can be sorted", "[sort]")
{
    const size_t rows = 3001;
    Random random(5);
    std::vector<int32_t> keys(rows), padded(rows * 5);
    for (int32_t &each : padded)
        each = random.below(1 << 30);
    for (int32_t &each : keys)
        each = random.below(200) - 100;
    const std::vector<int32_t> old_keys = keys, old_padded = padded;
    Rows order(rows);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t one, size_t other) { return keys[one] < keys[other]; });

    Runtime runtime;
    yk_array *strided = nullptr;
    REQUIRE_OK(yk_array_wrap_strided(runtime, &strided, padded.data(), YK_I32, YK_SHAPE(rows, 3),
                                     YK_SHAPE(5, 1)));
    Column tiled = column<int32_t>(runtime, YK_SHAPE(rows), random);
    Column columns = column<int32_t>(runtime, YK_SHAPE(rows, 4), random);
    REQUIRE_OK(yk_array_distribute_cyclic(tiled.array, YK_SHAPE(0), YK_SHAPE(100)));
    REQUIRE_OK(yk_array_distribute(columns.array, YK_SHAPE(1, 0)));
    tiled.store();
    columns.store();
    REQUIRE_OK(yk_sort(runtime.wrap(keys), YK_ARRAYS(strided, tiled.array, columns.array)));
    REQUIRE_OK(yk_wait(runtime));
    size_t wrong = 0;
    for (size_t row = 0; row < rows; row++)
        for (size_t at = 0; at < 5; at++)
            wrong += keys[row] != old_keys[order[row]] ||
                     padded[row * 5 + at] != old_padded[(at < 3 ? order[row] : row) * 5 + at];
    REQUIRE(wrong == 0);
    for (Column *each : {&tiled, &columns}) {
        each->expect_rows(*each, order);
        each->check();
    }
}

TEST_CASE("the calls keep their order among loops, also in a sequence", "[order]")
{
    Runtime runtime;
    Random random(6);
    const int64_t rows = 40009;
    Column keys = small_numbers(runtime, rows, 1000, random);
    Column values = small_numbers(runtime, rows, 1000, random);
    Column sums = small_numbers(runtime, rows, 1000, random);
    keys.store();
    values.store();
    const auto submit = [&] {
        REQUIRE_OK(stir(runtime, keys.array));
        REQUIRE_OK(yk_sort(keys.array, YK_ARRAYS(values.array)));
        REQUIRE_OK(stir(runtime, values.array));
        REQUIRE_OK(yk_compact(values.array, YK_ARRAYS(keys.array), nullptr, nullptr));
        REQUIRE_OK(yk_scan(keys.array, sums.array, YK_INCLUSIVE, nullptr));
    };
    yk_sequence *sequence = nullptr;
    REQUIRE_OK(yk_record_begin(runtime));
    submit();
    REQUIRE_OK(yk_record_end(runtime, &sequence));
    keys.check();
    for (int step = 0; step < 6; step++) {
        if (step == 3)
            REQUIRE_OK(yk_usage_reset(runtime));
        if (step % 2 == 0)
            submit();
        else
            REQUIRE_OK(yk_replay(sequence));
        keys.expect_stirred();
        const Rows order = order_of<int32_t>(keys);
        keys.expect_rows(keys, order);
        values.expect_rows(values, order);
        values.expect_stirred();
        keys.expect_rows(keys, set_rows(values));
        if (step == 2)
            bytes_moved(runtime);
    }
    if (yk_device_count(runtime) == 1 && yk_rank_count(runtime) == 1)
        REQUIRE(bytes_moved(runtime) == 0);
    int32_t sum = 0;
    for (size_t row = 0; row < sums.rows(); row++)
        sums.set(row, sum += keys.at<int32_t>(row));
    for (const Column *each : {&keys, &values, &sums})
        each->check();
}

TEST_CASE("a sort does not wait for a host task that writes its keys", "[tasks]")
{
    std::promise<void> submitted;
    Runtime runtime;
    Random random(9);
    Column keys = small_numbers(runtime, 500, 1000, random);
    keys.store();
    // Several ranks wait for each other's counts, and a build for the device's worker.
    const bool may_wait = yk_rank_count(runtime) > 1 || !has_cores_alone(runtime);
    if (may_wait)
        submitted.set_value();
    const yk_host_function write_first = [](const yk_view *views, void *promise) {
        static_cast<std::promise<void> *>(promise)->get_future().wait();
        YK_VIEW_AT(int32_t, views[0], 0) = 5000;
        return YK_OK;
    };
    REQUIRE_OK(YK_CALL(runtime, write_first, &submitted, yk_inout(yk_all(keys.array))));
    const yk_status status = yk_sort(keys.array, 0, nullptr);
    if (!may_wait)
        submitted.set_value();
    REQUIRE_OK(status);
    keys.set<int32_t>(0, 5000);
    keys.expect_rows(keys, order_of<int32_t>(keys));
    keys.check();
}

TEST_CASE("bad arguments are refused, and change nothing", "[mistakes]")
{
    Runtime runtime;
    Random random(7);
    const Column x = stored<int32_t>(runtime, YK_SHAPE(300), random);
    yk_array *a = x.array, *b = stored<int32_t>(runtime, YK_SHAPE(300), random).array,
             *shorter = stored<int32_t>(runtime, YK_SHAPE(299), random).array,
             *reals = stored<float>(runtime, YK_SHAPE(300), random).array,
             *matrix = stored<int32_t>(runtime, YK_SHAPE(300, 2), random).array;
    REQUIRE_OK(yk_array_set_name(shorter, "mass"));
    const yk_status bad = YK_ERROR_ARGUMENT;
    refused(yk_sort(nullptr, 0, nullptr), bad, "yk_sort: the array is NULL");
    refused(yk_sort(a, -1, nullptr), bad, "count of arrays is -1");
    refused(yk_sort(a, 1, nullptr), bad, "list of arrays is NULL");
    refused(yk_sort(a, YK_ARRAYS(b, nullptr)), bad, "'values[1]' is NULL");
    refused(yk_sort(a, YK_ARRAYS(b, shorter)), bad, "'values[1]' (array 'mass') has 299 rows");
    refused(yk_sort(a, YK_ARRAYS(b, b)), bad, "given twice");
    refused(yk_sort(a, YK_ARRAYS(a)), bad, "given twice");
    refused(yk_sort(matrix, 0, nullptr), bad, "'keys' has 2 axes");
    refused(yk_scan(a, reals, YK_EXCLUSIVE, nullptr), bad, "'out' holds float");
    refused(yk_scan(a, shorter, YK_EXCLUSIVE, nullptr), bad, "has 299 rows");
    refused(yk_scan(a, a, YK_EXCLUSIVE, b), bad, "not a scalar");
    refused(yk_scan(a, a, YK_EXCLUSIVE, runtime.scalar<double>()), bad, "'total' holds double");
    refused(yk_compact(reals, YK_ARRAYS(a), nullptr, nullptr), bad, "'flags' holds float");
    refused(yk_compact(b, YK_ARRAYS(a), &matrix, nullptr), bad, "'to[0]' is");
    yk_array *const swapped[] = {b, a};
    refused(yk_compact(b, YK_ARRAYS(a, b), swapped, nullptr), bad, "given twice");
    refused(yk_compact(b, YK_ARRAYS(a), nullptr, runtime.scalar<uint8_t>()), bad, "too small");

    yk_view view;
    const yk_box box = YK_BOX({7, 9});
    REQUIRE_OK(yk_array_acquire(b, &box, YK_IN, &view));
    refused(yk_sort(a, YK_ARRAYS(b)), YK_ERROR_STATE, "acquired");
    refused(yk_array_resize(b, 10), YK_ERROR_STATE, "acquired");
    REQUIRE_OK(yk_array_release(b, &view));
    REQUIRE_OK(yk_array_discard(b));
    refused(yk_sort(a, YK_ARRAYS(b)), YK_ERROR_STATE, "discarded");
    x.check();
}
