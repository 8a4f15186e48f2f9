#include "region/map.h"
#include "region/periodic.h"
#include "support/catch.hpp"
#include "support/random.hpp"

#include <cstdlib>

namespace
{

constexpr int rows = 9, columns = 11;
using Grid = std::vector<uint32_t>;

template <class Change> void paint(Grid &grid, const yk_box &box, Change change)
{
    for (int64_t i = box.axis[0].begin; i < box.axis[0].end; i++)
        for (int64_t j = box.axis[1].begin; j < box.axis[1].end; j++)
            change(grid.at(i * columns + j));
}

} // namespace

TEST_CASE("subtracting a box leaves every other index exactly once")
{
    test::Random random(1);
    for (int trial = 0; trial < 500; trial++) {
        const yk_box box = random.box_within(YK_BOX({0, rows}, {0, columns}));
        const yk_box hole = random.box_within(YK_BOX({0, rows}, {0, columns}));
        Grid expected(rows * columns), found = expected;
        paint(expected, box, [](uint32_t &cell) { cell = 1; });
        paint(expected, hole, [](uint32_t &cell) { cell = 0; });
        yk_box parts[YK_MAX_REMAINDERS];
        for (int part = yk_box_subtract(&box, &hole, parts); part-- > 0;)
            paint(found, parts[part], [](uint32_t &cell) { cell++; });
        REQUIRE(found == expected);
    }
}

TEST_CASE("a region map agrees with a value per index, and merges back into one region")
{
    test::Random random(2);
    const yk_box whole = YK_BOX({0, rows}, {0, columns});
    yk_region_map map = {};
    yk_boxes parts = {};
    Grid grid(rows * columns, 1);
    REQUIRE(yk_region_map_add(&map, &whole, 1) == YK_OK);
    for (int trial = 0; trial < 1000; trial++) {
        const yk_box box = random.box_within(whole);
        const uint32_t keep = random.below(8), set = 1U << random.below(3);
        REQUIRE(yk_region_map_update(&map, &box, keep, set) == YK_OK);
        paint(grid, box, [&](uint32_t &cell) { cell = (cell & keep) | set; });

        Grid expected = grid, found(grid.size());
        paint(expected, whole, [](uint32_t &cell) { cell = (cell & 3) == 1; });
        REQUIRE(yk_region_map_find(&map, &whole, 1, 2, &parts) == YK_OK);
        YK_EACH(const yk_box, part, parts)
            paint(found, *part, [](uint32_t &cell) { cell++; });
        REQUIRE(found == expected);
    }
    REQUIRE(yk_region_map_update(&map, &whole, 0, 1) == YK_OK);
    CHECK(map.count == 1);
    std::free(map.items);
    std::free(parts.items);
}

TEST_CASE("a box past the ends is made of images of the array")
{
    const yk_box box = YK_BOX({-4, 4});
    const yk_shape shape = YK_SHAPE(3);
    std::string found;
    for (yk_image image = yk_images_of(&box, &shape); yk_image_next(&image);)
        found += std::string(yk_box_format(&image.box).text) + "=" +
                 yk_box_format(&image.source).text + " ";
    CHECK(found == "[-4, -3)=[2, 3) [-3, 0)=[0, 3) [0, 3)=[0, 3) [3, 4)=[0, 1) ");
}
