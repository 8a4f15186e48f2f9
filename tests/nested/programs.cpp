// Random trees of host tasks, loops and kernel tasks, against a serial run of the same steps.
#include "nested/kernels.h"
#include "support/random.hpp"
#include "support/runtime.hpp"

#include <cstdlib>

namespace
{

constexpr int64_t rows = 48, columns = 20;
constexpr int program_arrays = 3, deepest = 4;
const yk_box whole = YK_BOX({0, rows}, {0, columns});

struct Tile {
    int array;
    yk_box box;
};

enum class Kind {
    call,  // a host task, which mixes by itself and then takes its steps
    loop,  // these two mix `from` into `to`, which have one shape
    task,  //
    touch, // the parent waits, and mixes through its views
    read,  // the parent adds an acquired element of `from` to its salt
    sum,   // the parent adds a reduction over `from` to its salt
};

struct Program;

struct Step {
    Kind kind;
    Tile from, to;
    uint32_t salt;
    bool has_label = false; // so it follows its siblings in their parent's log
    bool cleans_up = false; // it destroys its temporary array, rather than leave that to Yoke
    int temporary = -1;
    std::vector<Step> steps = {};
    Program *program = nullptr;
    uint32_t log = 0, *parents_log = nullptr;
};

struct Program {
    yk_runtime *runtime = nullptr;
    std::vector<yk_array *> arrays = std::vector<yk_array *>(program_arrays);
    std::vector<Step> steps;
};

int64_t length(const yk_box &box, int axis)
{
    return box.axis[axis].end - box.axis[axis].begin;
}

int64_t shift(const Step &step, int axis)
{
    return step.from.box.axis[axis].begin - step.to.box.axis[axis].begin;
}

// ---- Generating ----

void pick_boxes(test::Random &random, Step &step)
{
    for (int axis = 0; axis < 2; axis++) {
        const int64_t most = std::min(length(step.from.box, axis), length(step.to.box, axis));
        const int64_t size = random.one_in(3) ? most : random.between((most + 3) / 4, most);
        for (yk_span *span : {&step.from.box.axis[axis], &step.to.box.axis[axis]}) {
            span->begin = random.between(span->begin, span->end - size);
            span->end = span->begin + size;
        }
    }
}

void add_steps(test::Random &random, Program &program, Step &parent, int depth);

Step make_step(test::Random &random, Program &program, Kind kind, Tile from, Tile to, int depth)
{
    Step step = {kind, from, to, random.bits(), depth > 0 && random.one_in(3), random.one_in(2)};
    step.program = &program;
    pick_boxes(random, step);
    if (kind == Kind::call && depth < deepest)
        add_steps(random, program, step, depth + 1);
    return step;
}

void add_steps(test::Random &random, Program &program, Step &parent, int depth)
{
    // Some parents have only host tasks, and so never take the runtime's lock.
    const bool is_light = random.one_in(3);
    if (!is_light && random.one_in(2)) {
        parent.temporary = static_cast<int>(program.arrays.size());
        program.arrays.push_back(nullptr);
    }
    const Tile temporary = {parent.temporary, whole};
    for (int count = random.below(8); count > 0; count--) {
        const Kind kinds[] = {Kind::call, Kind::call, Kind::touch, Kind::call, Kind::loop,
                              Kind::loop, Kind::task, Kind::task,  Kind::read, Kind::sum};
        const Kind kind = kinds[random.below(is_light ? 4 : 10)];
        const int way = parent.temporary < 0 || kind == Kind::touch ? 0 : random.below(3);
        const Tile &from = way == 0 ? parent.from : (way == 1 ? parent.to : temporary);
        parent.steps.push_back(
            make_step(random, program, kind, from, way == 1 ? temporary : parent.to, depth));
    }
}

void generate(test::Random &random, Program &program)
{
    for (int count = 0; count < 12; count++) {
        const int from = random.below(program_arrays);
        const int to = (from + 1 + random.below(program_arrays - 1)) % program_arrays;
        const Kind kind = random.one_in(4) ? Kind::loop : Kind::call;
        program.steps.push_back(make_step(random, program, kind, {from, whole}, {to, whole}, 0));
    }
}

// ---- Both ways ----

uint32_t &at(const yk_view &view, int64_t i, int64_t j)
{
    return static_cast<uint32_t *>(view.data)[view.offset + i * view.stride[0] + j];
}

void mix(const Step &step, const yk_view &from, const yk_view &to, uint32_t salt)
{
    for (int64_t i = step.to.box.axis[0].begin; i < step.to.box.axis[0].end; i++)
        for (int64_t j = step.to.box.axis[1].begin; j < step.to.box.axis[1].end; j++)
            at(to, i, j) =
                3 * at(to, i, j) + at(from, i + shift(step, 0), j + shift(step, 1)) + salt;
}

uint32_t corner_of(const Step &step, const yk_view &from)
{
    return at(from, step.from.box.axis[0].begin, step.from.box.axis[1].begin);
}

// ---- Serially ----

using Values = std::vector<std::vector<uint32_t>>;

void run_serially(const std::vector<Step> &steps, Values &values)
{
    const auto view = [&](const Tile &tile) {
        return yk_view{values[tile.array].data(), 0, {columns, 1}, tile.box};
    };
    uint32_t salt = 0, log = 0;
    for (const Step &step : steps) {
        const yk_view from = view(step.from);
        if (step.kind == Kind::read) {
            salt += corner_of(step, from);
        } else if (step.kind == Kind::sum) {
            for (int64_t i = from.box.axis[0].begin; i < from.box.axis[0].end; i++)
                for (int64_t j = from.box.axis[1].begin; j < from.box.axis[1].end; j++)
                    salt += at(from, i, j);
        } else {
            mix(step, from, view(step.to), step.salt + salt + (step.kind == Kind::touch ? log : 0));
        }
        if (step.kind == Kind::call && step.has_label)
            log = 31 * log + step.salt;
        run_serially(step.steps, values);
    }
}

// ---- On Yoke ----

yk_status run_call(const yk_view *views, void *context);

yk_status submit(Step &step, uint32_t salt)
{
    yk_runtime *runtime = step.program->runtime;
    yk_array *from = step.program->arrays[step.from.array],
             *to = step.program->arrays[step.to.array];
    if (step.kind == Kind::call)
        return YK_CALL(runtime, run_call, &step, yk_in(yk_tile(from, step.from.box)),
                       yk_inout(yk_tile(to, step.to.box)), yk_uint(step.salt + salt),
                       step.has_label ? yk_depend(YK_INOUT, step.parents_log) : yk_name("plain"));
    const int64_t down = shift(step, 0), right = shift(step, 1);
    const yk_arg args[] = {YK_MAP(from, yk_window(0, down, down), yk_window(1, right, right)),
                           yk_own(to), yk_int(down), yk_int(right), yk_uint(step.salt + salt)};
    return (step.kind == Kind::loop ? yk_for : yk_task)(runtime, for_children.mix, step.to.box, 5,
                                                        args);
}

yk_status add_sum(const Step &step, uint32_t &salt)
{
    yk_array *total = nullptr;
    uint32_t value = 0;
    YK_TRY(yk_scalar_create(step.program->runtime, &total, YK_U32));
    YK_TRY(YK_FOR(step.program->runtime, for_children.sum, step.from.box,
                  yk_own(step.program->arrays[step.from.array]), yk_all(total)));
    YK_TRY(yk_scalar_get(total, &value));
    salt += value;
    return step.cleans_up ? yk_array_destroy(total) : YK_OK;
}

yk_status add_corner(const Step &step, uint32_t &salt)
{
    yk_array *array = step.program->arrays[step.from.array];
    yk_view view;
    YK_TRY(yk_array_acquire(array, &step.from.box, YK_IN, &view));
    salt += corner_of(step, view);
    return yk_array_release(array, &view);
}

yk_status take_step(Step &parent, Step &step, const yk_view *views, uint32_t &salt)
{
    step.parents_log = &parent.log;
    if (step.kind == Kind::sum)
        return add_sum(step, salt);
    if (step.kind == Kind::read)
        return add_corner(step, salt);
    if (step.kind != Kind::touch)
        return submit(step, salt);
    YK_TRY(yk_wait(step.program->runtime));
    mix(step, views[0], views[1], step.salt + salt + parent.log);
    return YK_OK;
}

yk_status run_call(const yk_view *views, void *context)
{
    Step &own = *static_cast<Step *>(context);
    Program &program = *own.program;
    mix(own, views[0], views[1], static_cast<uint32_t>(*static_cast<uint64_t *>(views[2].data)));
    if (own.has_label)
        *own.parents_log = 31 * *own.parents_log + own.salt;
    if (own.temporary >= 0)
        YK_TRY(yk_array_create(program.runtime, &program.arrays[own.temporary], YK_U32,
                               YK_SHAPE(rows, columns)));
    uint32_t salt = 0;
    for (Step &step : own.steps)
        YK_TRY(take_step(own, step, views, salt));
    return own.temporary >= 0 && own.cleans_up ? yk_array_destroy(program.arrays[own.temporary])
                                               : YK_OK;
}

void check_program(yk_runtime *runtime, uint64_t seed)
{
    CAPTURE(seed);
    test::Random random(seed);
    Program program;
    program.runtime = runtime;
    generate(random, program);
    Values values(program.arrays.size(), std::vector<uint32_t>(rows * columns));
    for (int array = 0; array < program_arrays; array++) {
        for (uint32_t &value : values[array])
            value = random.bits();
        REQUIRE_OK(
            yk_array_create(runtime, &program.arrays[array], YK_U32, YK_SHAPE(rows, columns)));
        REQUIRE_OK(yk_array_scatter(program.arrays[array], whole, 0, values[array].data()));
    }
    run_serially(program.steps, values);
    for (Step &step : program.steps)
        REQUIRE_OK(submit(step, 0));
    for (int array = 0; array < program_arrays; array++) {
        std::vector<uint32_t> found(rows * columns);
        REQUIRE_OK(yk_array_gather(program.arrays[array], whole, YK_ALL_RANKS, found.data()));
        REQUIRE(found == values[array]);
    }
    for (int array = 0; array < program_arrays; array++)
        REQUIRE_OK(yk_array_destroy(program.arrays[array]));
}

uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = std::getenv(name);
    return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

} // namespace

TEST_CASE("random nested programs match a serial run", "[ranks]")
{
    const test::Runtime runtime;
    const uint64_t first = setting("TEST_SEED", 1);
    for (uint64_t seed = first; seed < first + setting("TEST_PROGRAMS", 8); seed++)
        check_program(runtime, seed);
}

TEST_CASE("random nested programs match a serial run under every scheduler", "[schedulers]")
{
    std::vector<std::string> names = {"starpu:eager"};
    for (int index = 0; yk_scheduler_name(index) != nullptr; index++)
        names.emplace_back(yk_scheduler_name(index));
    uint64_t seed = setting("TEST_SEED", 1) + 1000;
    for (const std::string &name : names) {
        CAPTURE(name);
        const test::Runtime runtime(name.c_str());
        check_program(runtime, seed++);
    }
}
