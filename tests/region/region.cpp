#include "base/address_ranges.h"
#include "region/map.h"
#include "region/periodic.h"
#include "region/set.h"
#include "support/catch.hpp"
#include "support/random.hpp"

#include <algorithm>
#include <cstdlib>

namespace
{

// The brute-force reference: one value for each index of a box.
struct Grid {
    yk_box whole;
    std::vector<uint32_t> cells;

    explicit Grid(const yk_box &box, uint32_t value = 0)
        : whole(box), cells(yk_box_volume(&box), value)
    {
    }

    template <class Change>
    void paint(const yk_box &box, const Change &change, int axis = 0, int64_t position = 0)
    {
        if (axis == box.rank) {
            change(cells.at(position));
            return;
        }
        const yk_span span = whole.axis[axis];
        for (int64_t i = box.axis[axis].begin; i < box.axis[axis].end; i++)
            paint(box, change, axis + 1, position * yk_span_length(span) + i - span.begin);
    }
};

struct Map : yk_region_map {
    Map(const yk_box &box, uint32_t bits) : yk_region_map()
    {
        REQUIRE(yk_region_map_add(this, &box, bits) == YK_OK);
    }

    ~Map()
    {
        yk_region_map_free(this);
    }
};

struct Boxes : yk_boxes {
    Boxes() : yk_boxes()
    {
    }

    ~Boxes()
    {
        std::free(items);
    }
};

yk_box small_box(test::Random &random, const yk_box &whole)
{
    yk_box box = random.box_within(whole);
    for (yk_span &span : box.axis)
        span.end = std::min(span.end, span.begin + random.between(1, 2));
    return box;
}

bool is_fully_joined(const yk_region_map &map)
{
    for (size_t first = 0; first < map.count; first++)
        for (size_t second = 0; second < first; second++) {
            yk_region region = map.items[first];
            if (region.bits == map.items[second].bits &&
                yk_box_join(&region.box, &map.items[second].box))
                return false;
        }
    return true;
}

} // namespace

TEST_CASE("subtracting a box leaves every other index exactly once")
{
    test::Random random(1);
    const yk_box whole = YK_BOX({0, 9}, {0, 11});
    for (int trial = 0; trial < 500; trial++) {
        const yk_box box = random.box_within(whole);
        const yk_box hole = random.box_within(whole);
        Grid expected(whole), found(whole);
        expected.paint(box, [](uint32_t &cell) { cell = 1; });
        expected.paint(hole, [](uint32_t &cell) { cell = 0; });
        yk_box parts[YK_MAX_REMAINDERS];
        for (int part = yk_box_subtract(&box, &hole, parts); part-- > 0;)
            found.paint(parts[part], [](uint32_t &cell) { cell++; });
        REQUIRE(found.cells == expected.cells);
    }
}

TEST_CASE("a region map agrees with a value per index, and joins back into one region")
{
    test::Random random(2);
    const yk_box whole =
        GENERATE(YK_BOX({-5, 400}), YK_BOX({0, 9}, {0, 11}), YK_BOX({-3, 21}, {2, 26}),
                 YK_BOX({0, 7}, {-4, 4}, {0, 9}), YK_BOX({0, 4}, {0, 5}, {0, 4}, {0, 5}));
    Map map(whole, 1);
    Boxes parts;
    Grid grid(whole, 1);
    bool had_tree = false, dropped_tree = false;
    for (int trial = 0; trial < 1500; trial++) {
        // Small boxes fragment the map, and large ones join it again.
        yk_box box = trial % 500 < 400 ? small_box(random, whole) : random.box_within(whole);
        uint32_t keep = random.one_in(3) ? 0 : random.below(8);
        const uint32_t set = 1U << random.below(3);
        if (trial == 1200) {
            box = whole;
            keep = 0;
        }
        REQUIRE(yk_region_map_update(&map, &box, keep, set) == YK_OK);
        grid.paint(box, [&](uint32_t &cell) { cell = (cell & keep) | set; });
        had_tree |= map.tree.nodes.count > 0;
        dropped_tree |= had_tree && map.tree.nodes.count == 0;

        Grid stored(whole);
        YK_EACH(const yk_region, region, map)
            stored.paint(region->box, [&](uint32_t &cell) { cell = cell << 8 | region->bits; });
        REQUIRE(stored.cells == grid.cells);
        REQUIRE((trial % 16 != 0 || is_fully_joined(map)));

        const yk_box asked = random.box_within(whole);
        const uint32_t with = random.below(4), without = random.below(8) & ~with;
        Grid expected(whole), found(whole);
        int64_t volume = 0;
        grid.paint(asked, [&](uint32_t &cell) {
            const bool matches = (cell & with) == with && !(cell & without);
            expected.cells[&cell - grid.cells.data()] = matches;
            volume += matches;
        });
        REQUIRE(yk_region_map_find(&map, &asked, with, without, &parts) == YK_OK);
        YK_EACH(const yk_box, part, parts)
            found.paint(*part, [](uint32_t &cell) { cell++; });
        REQUIRE(found.cells == expected.cells);
        REQUIRE(yk_region_map_volume(&map, &asked, with, without) == volume);
    }
    CHECK(had_tree);
    CHECK(dropped_tree);
    REQUIRE(yk_region_map_update(&map, &whole, 0, 1) == YK_OK);
    CHECK(map.count == 1);
}

TEST_CASE("an empty region map has nothing to find or to change")
{
    const yk_box box = YK_BOX({0, 4});
    yk_region_map map = {};
    Boxes parts;
    CHECK(yk_region_map_update(&map, &box, 0, 1) == YK_OK);
    CHECK(yk_region_map_find(&map, &box, 0, 0, &parts) == YK_OK);
    CHECK(parts.count == 0);
    CHECK(yk_region_map_volume(&map, &box, 0, 0) == 0);
    yk_region_map_free(&map);
    yk_region_map_free(&map);
}

TEST_CASE("a region map stays small under endless random updates")
{
    test::Random random(3);
    const yk_box whole = YK_BOX({0, 1000000}, {0, 1000000});
    Map map(whole, 1);
    size_t most = 0;
    for (int trial = 0; trial < 20000; trial++) {
        // Like use of an array: a write leaves one copy, and a read adds one. The cuts fall on a
        // grid of 32 by 32 tiles.
        yk_box box = random.box_within(YK_BOX({0, 32}, {0, 32}));
        for (yk_span &span : box.axis)
            span = {span.begin * 31250, span.end * 31250};
        const uint32_t keep = random.one_in(2) ? 0 : UINT32_MAX;
        REQUIRE(yk_region_map_update(&map, &box, keep, 1U << random.below(3)) == YK_OK);
        most = std::max(most, map.count);
    }
    CHECK(most < 200);
}

TEST_CASE("a search of a fragmented map examines few regions")
{
    constexpr int64_t n = 4096;
    std::vector<yk_box> boxes;
    SECTION("tiles")
    {
        for (int64_t i = 0; i < n; i += 64)
            for (int64_t j = (i / 64 % 2) * 64; j < n; j += 128)
                boxes.push_back(YK_BOX({i, i + 64}, {j, j + 64}));
    }
    SECTION("the rows of a triangle")
    {
        for (int64_t i = 0; i < n; i++)
            boxes.push_back(YK_BOX({i, i + 1}, {0, i + 1}));
    }
    SECTION("the rows and columns that LU leaves behind")
    {
        for (int64_t i = 0; i < n - 1; i += 2) {
            boxes.push_back(YK_BOX({i, i + 1}, {i, n}));
            boxes.push_back(YK_BOX({i + 1, n}, {i, i + 1}));
        }
    }
    const yk_box whole = YK_BOX({0, n}, {0, n});
    Map map(whole, 1);
    for (const yk_box &box : boxes)
        REQUIRE(yk_region_map_update(&map, &box, 0, 2) == YK_OK);
    CHECK(map.count >= boxes.size());
    CHECK(map.count <= 2 * boxes.size() + 1);
    REQUIRE(map.tree.nodes.count == map.count);

    size_t examined = 0;
    for (const yk_box &box : boxes)
        examined += yk_box_tree_search(
            &map.tree, &box, [](void *, size_t) {}, nullptr);
    CHECK(examined / boxes.size() < 128);

    Boxes parts;
    REQUIRE(yk_region_map_find(&map, &whole, 0, 0, &parts) == YK_OK);
    CHECK(parts.count == 1);
}

TEST_CASE("coalescing keeps the indices, leaves no two boxes that join, and ignores the order")
{
    test::Random random(4);
    const yk_box whole = YK_BOX({0, 5}, {-2, 4}, {0, 7});
    for (int trial = 0; trial < 300; trial++) {
        Boxes set, reversed;
        Grid expected(whole), found(whole);
        for (int change = 0; change < 20; change++) {
            const yk_box box = random.box_within(whole);
            const bool add = !random.one_in(3);
            REQUIRE((add ? yk_set_add : yk_set_remove)(&set, &box) == YK_OK);
            expected.paint(box, [&](uint32_t &cell) { cell = add; });
        }
        for (size_t index = set.count; index-- > 0;)
            REQUIRE(YK_PUSH(reversed, set.items[index]) == YK_OK);
        yk_boxes_coalesce(&set);
        yk_boxes_coalesce(&reversed);
        REQUIRE(set.count == reversed.count);
        for (size_t index = 0; index < set.count; index++) {
            found.paint(set.items[index], [](uint32_t &cell) { cell++; });
            REQUIRE(yk_box_equal(&set.items[index], &reversed.items[index]));
            REQUIRE(std::none_of(set.items, set.items + index, [&](yk_box earlier) {
                return yk_box_join(&earlier, &set.items[index]);
            }));
        }
        REQUIRE(found.cells == expected.cells);
    }
}

TEST_CASE("a set of address ranges agrees with a list")
{
    test::Random random(5);
    yk_address_ranges ranges = {};
    std::vector<yk_address_range> slots(40);
    for (int trial = 0; trial < 5000; trial++) {
        // Some ranges are empty. A slot is in the set while it has an owner.
        const auto begin = static_cast<uintptr_t>(random.below(200));
        const uintptr_t end = begin + random.below(8);
        const auto overlaps = [&](const yk_address_range &range) {
            return range.owner && std::max(begin, range.begin) < std::min(end, range.end);
        };
        yk_address_range &slot = slots[random.below(40)];
        yk_address_ranges_remove(&ranges, &slot);
        slot = {begin, end, nullptr};

        const yk_address_range *found = yk_address_ranges_find(&ranges, begin, end);
        REQUIRE((found ? overlaps(*found) : std::none_of(slots.begin(), slots.end(), overlaps)));
        REQUIRE(yk_address_ranges_add(&ranges, &slot) == (found ? YK_ERROR_ARGUMENT : YK_OK));
        slot.owner = found ? nullptr : &slot;
    }
    for (yk_address_range &slot : slots)
        yk_address_ranges_remove(&ranges, &slot);
    CHECK(ranges.root == nullptr);
}

TEST_CASE("a box past the ends is made of shifted parts of the array")
{
    const yk_box box = YK_BOX({-4, 4});
    const yk_shape shape = YK_SHAPE(3);
    std::string found;
    for (yk_periodic_part period = yk_periodic_parts_of(&box, &shape);
         yk_periodic_part_next(&period);)
        found += std::string(yk_box_format(&period.box).text) + "=" +
                 yk_box_format(&period.source).text + " ";
    CHECK(found == "[-4, -3)=[2, 3) [-3, 0)=[0, 3) [0, 3)=[0, 3) [3, 4)=[0, 1) ");
}
