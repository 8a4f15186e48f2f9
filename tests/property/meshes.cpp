// Random programs on meshes must give what a serial run gives, bit for bit. They read, write and
// accumulate through indices that change, hand out slots, sort, scan, use structs, nest tasks, and
// repeat stretches. The settings are those of programs.cpp.
#include "property/interruptions.hpp"
#include "property/mesh.hpp"
#include "property/schedulers.hpp"
#include "property/settings.hpp"

#include <deque>
#include <functional>

using namespace property;
using test::Random;

namespace
{

// Submits some work with a salt, and does the same to the serial twins.
using Step = std::function<void(uint32_t salt)>;

// Where and how a kernel runs.
struct Launch {
    yk_runtime *runtime;
    int64_t begin, end, step;
    bool as_task;
    const char *scheduler;

    void submit(const yk_kernel *kernel, std::vector<yk_arg> args) const
    {
        args.insert(args.end(), {YK_STEP(step), yk_sched(scheduler)});
        REQUIRE_OK((as_task ? yk_task : yk_for)(runtime, kernel, YK_BOX({begin, end}),
                                                int(args.size()), args.data()));
    }

    template <class Body> void serially(int width, Body body) const
    {
        for (int64_t row = begin; row < end; row += step)
            for (int column = 0; column < width; column++)
                body(row, column);
    }
};

yk_status submit_gather(yk_runtime *runtime, const Mesh &mesh, const Quantity &from,
                        const Quantity &to, int64_t begin, int64_t end, uint32_t salt)
{
    return YK_FOR(runtime, on_mesh.gather, YK_BOX({begin, end}), yk_own(mesh.ends.array),
                  yk_own(mesh.place.array),
                  yk_clipped(YK_INDEXED(from.array(), mesh.ends.array, mesh.place.array)),
                  yk_own(to.array()), yk_int(mesh.width), yk_uint(salt));
}

// A gather, as host tasks that halve their edges until few are left for a loop.
struct Recursion {
    yk_runtime *runtime;
    const Mesh &mesh;
    const Quantity &from, &to;
    int64_t most_edges;

    yk_status call(int64_t begin, int64_t end, uint64_t salt)
    {
        return YK_CALL(runtime, descend, this, yk_uint(salt),
                       yk_inout(yk_tile(to.array(), YK_BOX({begin, end}, {0, mesh.width}))),
                       yk_in(yk_tile(mesh.ends.array, YK_BOX({begin, end}, {0, 2}))),
                       yk_in(yk_tile(mesh.place.array, YK_BOX({begin, end}))),
                       yk_in(yk_all(from.array())));
    }

    static yk_status descend(const yk_view *views, void *context)
    {
        auto &self = *static_cast<Recursion *>(context);
        const uint64_t salt = *static_cast<const uint64_t *>(views[0].data);
        const auto [begin, end] = views[1].box.axis[0];
        if (end - begin <= self.most_edges)
            return submit_gather(self.runtime, self.mesh, self.from, self.to, begin, end,
                                 uint32_t(salt));
        YK_TRY(self.call(begin, (begin + end) / 2, salt));
        YK_TRY(self.call((begin + end) / 2, end, salt));
        return salt % 2 == 0 ? yk_wait(self.runtime) : YK_OK;
    }
};

class Program
{
  public:
    Program(test::Runtime &runtime, uint64_t seed)
        : runtime_(runtime), random_(seed), mesh_(runtime, random_)
    {
        seed_schedulers(seed);
    }

    void run()
    {
        for (int number = 0; number < 16; number++) {
            CAPTURE(number);
            std::vector<Step> stretch(random_.between(1, 3));
            for (Step &step : stretch)
                step = draw_step();
            for (int passes = random_.one_in(5) ? 12 : 1; passes > 0; passes--)
                for (const Step &step : stretch) {
                    step(random_.bits());
                    if (random_.one_in(10))
                        interrupt(runtime_, random_);
                    if (random_.one_in(12))
                        visit_from_host();
                }
        }
        mesh_.destroy(random_);
    }

  private:
    Step draw_step()
    {
        constexpr std::array draws = {
            &Program::smooth,     &Program::renumber,          &Program::gather,
            &Program::gather,     &Program::gather_rows,       &Program::accumulate,
            &Program::accumulate, &Program::scatter,           &Program::scatter,
            &Program::collect,    &Program::rearrange,         &Program::scan,
            &Program::find_least, &Program::gather_in_children};
        for (size_t at = 1; at < order_.size(); at++)
            std::swap(order_.at(at), order_.at(random_.below(int(at) + 1)));
        return (this->*draws.at(random_.below(draws.size())))();
    }

    Launch draw_launch(int64_t count)
    {
        const std::array schedulers = {
            "auto",           "auto",          "static", "ws", "lp-split", erratic_scheduler,
            steady_scheduler, steady_scheduler};
        const int64_t begin = random_.one_in(3) ? random_.between(0, count) : 0;
        return {runtime_,
                begin,
                random_.one_in(3) ? random_.between(begin, count) : count,
                random_.one_in(5) ? random_.between(2, 3) : 1,
                random_.one_in(5),
                schedulers.at(random_.below(schedulers.size()))};
    }

    // They differ within a step.
    Quantity &nodes(int which)
    {
        return mesh_.nodes.at(order_.at(which));
    }

    Quantity &edges()
    {
        return mesh_.edges.at(order_[3] % 2);
    }

    yk_arg by_ends(const Quantity &target)
    {
        return random_.one_in(4) ? yk_all(target.array())
                                 : yk_clipped(YK_INDEXED(target.array(), mesh_.ends.array));
    }

    Step smooth()
    {
        return [&from = nodes(0), &to = nodes(1), launch = draw_launch(mesh_.node_count),
                width = mesh_.width](uint32_t salt) {
            launch.submit(on_mesh.smooth, {yk_clipped(yk_halo(from.array(), 1)), yk_own(to.array()),
                                           yk_int(width), yk_uint(salt)});
            launch.serially(width, [&](int64_t n, int c) {
                to.at(n, c) = 3 * from.at(n, c) + (n > 0 ? from.at(n - 1, c) : 0) + salt;
            });
        };
    }

    Step renumber()
    {
        Launch launch = draw_launch(mesh_.edge_count);
        launch.begin = 0, launch.end = mesh_.edge_count, launch.step = 1;
        return [&mesh = mesh_, &from = edges(), launch,
                reach = mesh_.draw_reach(random_)](uint32_t salt) {
            const int64_t nodes = mesh.node_count;
            launch.submit(on_mesh.renumber,
                          {yk_own(from.array()), yk_own(mesh.ends.array), yk_own(mesh.place.array),
                           yk_int(nodes), yk_int(reach), yk_uint(salt)});
            launch.serially(1, [&](int64_t e, int /*column*/) {
                const uint32_t bits = (from.at(e, 0) + salt) * 2654435761U;
                mesh.ends.values[2 * e] = int32_t((e + (bits >> 8) % reach) % nodes);
                mesh.ends.values[2 * e + 1] =
                    bits % 7 == 0 ? -1 : int32_t((e + (bits >> 17) % reach) % nodes);
                mesh.place.values[e] = (e * (1 + salt % reach % (nodes - 1)) + salt / 16) % nodes;
            });
        };
    }

    Step gather()
    {
        return [&mesh = mesh_, &from = nodes(0), &to = edges(),
                launch = draw_launch(mesh_.edge_count)](uint32_t salt) {
            launch.submit(on_mesh.gather,
                          {yk_own(mesh.ends.array), yk_own(mesh.place.array),
                           yk_clipped(YK_INDEXED(from.array(), mesh.ends.array, mesh.place.array)),
                           yk_own(to.array()), yk_int(mesh.width), yk_uint(salt)});
            gather_serially(launch, mesh, from, to, salt);
        };
    }

    static void gather_serially(const Launch &launch, const Mesh &mesh, Quantity &from,
                                Quantity &to, uint32_t salt)
    {
        launch.serially(mesh.width, [&](int64_t e, int c) {
            uint32_t all = salt + from.at(mesh.place.values[e], c);
            for (const int32_t end : {mesh.ends.values[2 * e], mesh.ends.values[2 * e + 1]})
                all = end >= 0 ? 5 * all + from.at(end, c) : all;
            to.at(e, c) = 7 * to.at(e, c) + all;
        });
    }

    Step gather_in_children()
    {
        Launch launch = draw_launch(mesh_.edge_count);
        launch.step = 1;
        recursions_.push_back(
            {runtime_, mesh_, nodes(0), edges(), 1 + mesh_.edge_count / random_.between(1, 6)});
        return [&mesh = mesh_, &from = nodes(0), &to = edges(), &recursion = recursions_.back(),
                launch](uint32_t salt) {
            REQUIRE_OK(recursion.call(launch.begin, launch.end, salt));
            gather_serially(launch, mesh, from, to, salt);
        };
    }

    Step gather_rows()
    {
        return [&mesh = mesh_, &from = nodes(0), &to = edges(),
                launch = draw_launch(mesh_.edge_count)](uint32_t salt) {
            launch.submit(on_mesh.gather_rows,
                          {YK_MAP(mesh.starts.array, yk_window(0, 0, 1)),
                           yk_csr_rows(mesh.columns.array, mesh.starts.array),
                           YK_INDEXED(from.array(), mesh.columns.array), yk_own(to.array()),
                           yk_int(mesh.width), yk_uint(salt)});
            launch.serially(mesh.width, [&](int64_t e, int c) {
                for (int k = mesh.starts.values[e]; k < mesh.starts.values[e + 1]; k++)
                    to.at(e, c) = 9 * to.at(e, c) + from.at(mesh.columns.values[k], c) + salt;
            });
        };
    }

    Step accumulate()
    {
        const std::array targets = {by_ends(nodes(0)), by_ends(nodes(1)), by_ends(nodes(2))};
        return
            [&mesh = mesh_, &from = edges(), &total = nodes(0), &least = nodes(1),
             &greatest = nodes(2), targets, launch = draw_launch(mesh_.edge_count)](uint32_t salt) {
                launch.submit(on_mesh.accumulate,
                              {yk_own(mesh.ends.array), yk_own(from.array()), targets[0],
                               targets[1], yk_accumulate(targets[2]), yk_all(mesh.sum),
                               yk_int(mesh.width), yk_uint(salt)});
                mesh.serial_sum = 0;
                launch.serially(mesh.width, [&](int64_t e, int c) {
                    for (uint32_t end = 0; end < 2; end++) {
                        const int32_t node = mesh.ends.values[2 * e + end];
                        const uint32_t term = from.at(e, c) * (2 * end + 11) + salt;
                        if (node < 0)
                            continue;
                        total.at(node, c) += term;
                        least.at(node, c) = std::min(least.at(node, c), term);
                        greatest.at(node, c) = std::max(greatest.at(node, c), term);
                        mesh.serial_sum += term;
                    }
                });
            };
    }

    Step scatter()
    {
        const yk_arg indexed = YK_INDEXED(nodes(0).array(), mesh_.place.array);
        const std::array targets = {indexed, indexed, yk_distinct(indexed),
                                    yk_distinct(yk_all(nodes(0).array()))};
        const yk_arg target = targets.at(random_.below(targets.size()));
        const bool updates = random_.one_in(2);
        return [&mesh = mesh_, &from = edges(), &to = nodes(0), target, updates,
                launch = draw_launch(mesh_.edge_count)](uint32_t salt) {
            launch.submit(updates ? on_mesh.update : on_mesh.scatter,
                          {yk_own(mesh.place.array), yk_own(from.array()), target,
                           yk_int(mesh.width), yk_uint(salt)});
            launch.serially(mesh.width, [&](int64_t e, int c) {
                uint32_t &element = to.at(mesh.place.values[e], c);
                if ((from.at(e, c) + salt) % 5 > 0)
                    element = (updates ? element : 0) + (from.at(e, c) ^ salt);
            });
        };
    }

    // A slot that is handed out twice, or left out, shows in the tally.
    Step collect()
    {
        return [&mesh = mesh_, &from = edges(), &total = nodes(0),
                launch = draw_launch(mesh_.edge_count)](uint32_t salt) {
            const int32_t none = 0;
            REQUIRE_OK(yk_scalar_set(mesh.count, &none));
            launch.submit(on_mesh.collect, {yk_own(from.array()), yk_all(mesh.count),
                                            yk_distinct(yk_all(mesh.list.array)), yk_uint(salt)});
            REQUIRE_OK(YK_FOR(launch.runtime, on_mesh.tally, YK_BOX({0, mesh.edge_count}),
                              yk_own(mesh.list.array), yk_all(mesh.count), yk_all(total.array()),
                              yk_int(mesh.node_count)));
            launch.serially(1, [&](int64_t e, int /*column*/) {
                if ((from.at(e, 0) + salt) % 3 > 0)
                    total.at(from.at(e, 0) % mesh.node_count, 0) += from.at(e, 0);
            });
        };
    }

    static void make_keys(yk_runtime *runtime, Mesh &mesh, Quantity &from, uint32_t salt)
    {
        REQUIRE_OK(YK_FOR(runtime, on_mesh.make_keys, YK_BOX({0, mesh.edge_count}),
                          yk_own(from.array()), yk_own(mesh.list.array), yk_uint(salt)));
        for (int64_t e = 0; e < mesh.edge_count; e++)
            mesh.list.values[e] = (from.at(e, 0) * 2654435761U + salt) >> salt % 32;
    }

    // Sorts or compacts the edges' numbers.
    Step rearrange()
    {
        return [&runtime = runtime_, &mesh = mesh_, &moved = edges(),
                sorts = random_.one_in(2)](uint32_t salt) {
            make_keys(runtime, mesh, moved, salt);
            const std::vector<uint32_t> &keys = mesh.list.values;
            std::vector<int64_t> rows(mesh.edge_count);
            std::iota(rows.begin(), rows.end(), 0);
            if (sorts) {
                REQUIRE_OK(yk_sort(mesh.list.array, YK_ARRAYS(moved.array())));
                std::stable_sort(rows.begin(), rows.end(),
                                 [&](int64_t a, int64_t b) { return keys[a] < keys[b]; });
            } else {
                REQUIRE_OK(yk_compact(mesh.list.array, YK_ARRAYS(moved.array()), nullptr, nullptr));
                rows.erase(std::remove_if(rows.begin(), rows.end(),
                                          [&](int64_t row) { return keys[row] == 0; }),
                           rows.end());
            }
            const std::vector<uint32_t> before = moved.field.values;
            for (size_t row = 0; row < rows.size(); row++)
                std::copy_n(&before[rows[row] * mesh.width], mesh.width,
                            &moved.at(int64_t(row), 0));
        };
    }

    Step scan()
    {
        return [&runtime = runtime_, &mesh = mesh_, &from = edges(), &total = nodes(0),
                kind = random_.one_in(2) ? YK_INCLUSIVE : YK_EXCLUSIVE](uint32_t salt) {
            make_keys(runtime, mesh, from, salt);
            REQUIRE_OK(yk_scan(mesh.list.array, mesh.list.array, kind, mesh.sum));
            REQUIRE_OK(YK_FOR(runtime, on_mesh.tally, YK_BOX({0, mesh.edge_count}),
                              yk_own(mesh.list.array), yk_int(mesh.edge_count),
                              yk_all(total.array()), yk_int(mesh.node_count)));
            mesh.serial_sum = 0;
            for (const uint32_t key : mesh.list.values) {
                const uint32_t prefix = mesh.serial_sum + (kind == YK_INCLUSIVE ? key : 0);
                total.at(prefix % mesh.node_count, 0) += prefix;
                mesh.serial_sum += key;
            }
        };
    }

    Step find_least()
    {
        return
            [&mesh = mesh_, &on = edges(), launch = draw_launch(mesh_.edge_count)](uint32_t salt) {
                launch.submit(on_mesh.find_least, {yk_own(on.array()), yk_own(mesh.extremes),
                                                   yk_all(mesh.least), yk_uint(salt)});
                const extreme given = {salt / 7, salt, true};
                launch.submit(on_mesh.use_least, {yk_own(mesh.extremes), yk_all(mesh.least),
                                                  YK_VALUE(given), yk_own(on.array())});
                std::pair<uint32_t, int64_t> least = {50, 0};
                launch.serially(1, [&](int64_t e, int /*column*/) {
                    least = std::min(least, {(on.at(e, 0) ^ salt) % 50, e});
                });
                launch.serially(1, [&](int64_t e, int /*column*/) {
                    on.at(e, 0) += uint32_t(least.second + 3 * given.edge) +
                                   least.first * ((on.at(e, 0) ^ salt) % 50) + salt;
                });
            };
    }

    void visit_from_host()
    {
        Quantity &visited = random_.one_in(3) ? edges() : nodes(random_.below(3));
        const yk_box box = random_.box_within(visited.field.box);
        switch (random_.below(5)) {
        case 0:
            mesh_.draw_indices(random_);
            mesh_.ends.upload();
            mesh_.place.upload();
            break;
        case 1:
            mesh_.draw_columns(random_);
            mesh_.columns.upload();
            break;
        case 2:
            REQUIRE_OK(yk_wait(runtime_));
            visited.twin.use_returned_memory(random_, visited.field, visited.field.box);
            break;
        default:
            visited.twin.acquire(random_, visited.field, box, random_.one_in(2) ? YK_IN : YK_INOUT);
        }
    }

    test::Runtime &runtime_;
    Random random_;
    Mesh mesh_;
    std::deque<Recursion> recursions_;
    std::array<int, 4> order_ = {0, 1, 2, 3};
};

} // namespace

TEST_CASE("random programs on meshes match a serial run")
{
    std::unique_ptr<Program> program; // outlives the runtime, which writes to its memory
    trace_if_asked();
    test::Runtime runtime;
    if (setting("TEST_DEVICE_BYTES", 0) != 0)
        set_device_bytes(runtime, setting("TEST_DEVICE_BYTES", 0));
    const uint64_t first = setting("TEST_SEED", 0);
    for (uint64_t seed = first; seed < first + setting("TEST_PROGRAMS", 60); seed++) {
        CAPTURE(seed);
        program = std::make_unique<Program>(runtime, seed);
        program->run();
    }
    REQUIRE_OK(yk_wait(runtime));
    for (int device = 0; device < yk_device_count(runtime); device++)
        CHECK(yk_device_usage(runtime, device)->launches > 0);
}
