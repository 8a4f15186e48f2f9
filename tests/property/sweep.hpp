// Sweeps: short loops, tasks and host calls on 2-D fields, and what each means when run serially.
#pragma once

#include "property/serial.hpp"

namespace property
{

// clang-format off
YK_KERNEL(stir, (i, j), ((in, uint32_t, from), (inout, uint32_t, to), (value, int, above),
                         (value, int, below), (value, uint32_t, salt), (value, int, delay)), {
    for (volatile int turn = 0; turn < delay; turn = turn + 1)
        continue;
    YK_AT(to, i, j) = 3 * YK_AT(from, i - above, j) + 5 * YK_AT(from, i + below, j) + 7 * YK_AT(to, i, j) + salt;
})
YK_KERNEL(stir_and_sum, (i, j), ((in, uint32_t, from), (inout, uint32_t, to), (value, int, above),
                                 (value, int, below), (value, uint32_t, salt), (value, int, delay),
                                 (sum, uint32_t, total)), {
    for (volatile int turn = 0; turn < delay; turn = turn + 1)
        continue;
    YK_AT(to, i, j) = 3 * YK_AT(from, i - above, j) + 5 * YK_AT(from, i + below, j) + 7 * YK_AT(to, i, j) + salt;
    total += YK_AT(to, i, j);
})
YK_KERNEL(stir_entries, (i), ((in, int32_t, starts), (inout, uint32_t, entries), (inout, uint32_t, to),
                              (value, uint32_t, salt)), {
    for (int32_t k = YK_AT(starts, i); k < YK_AT(starts, i + 1); k++) {
        YK_AT(entries, k) = 3 * YK_AT(entries, k) + YK_AT(to, i, 0);
        YK_AT(to, i, 0) += YK_AT(entries, k) ^ salt;
    }
})
YK_KERNEL(move_starts, (i), ((out, int32_t, starts), (value, uint32_t, salt)), {
    YK_AT(starts, i) = (int32_t)(2 * i + (i * (salt % 16)) % 3);
})
// clang-format on

inline yk_status stir_on_host(const yk_view *views, void * /*context*/)
{
    const yk_view &to = views[0];
    for_each_index(to.box, [&](const Index &at) {
        uint32_t &value =
            static_cast<uint32_t *>(to.data)[to.offset + at[0] * to.stride[0] + at[1]];
        value = 9 * value + uint32_t(*static_cast<const uint64_t *>(views[1].data));
    });
    return YK_OK;
}

enum class Kind {
    STENCIL,
    SPARSE,
    NEW_STARTS,
    CALL
};

// The last field holds the entries of a sparse matrix, which has as many rows as the others.
constexpr int grids = 3, entries_field = grids, scalars = 2, no_scalar = -1;

struct Sweep {
    Kind kind;
    yk_box range;
    int from, to, above, below;
    int salt_scalar, sum_scalar;
    bool accumulates, as_task;
    const char *scheduler;
    uint32_t salt;
    int delay; // makes a stencil worth several cores
};

struct SweptArrays {
    std::array<yk_array *, grids + 1> fields;
    std::array<yk_array *, scalars> totals;
    yk_array *starts;
};

struct SweptValues {
    std::array<Field, grids + 1> fields;
    std::array<uint32_t, scalars> totals;
    std::vector<int32_t> starts;
};

inline yk_status submit_stencil(yk_runtime *runtime, const Sweep &sweep, const SweptArrays &arrays,
                                const yk_arg &salt)
{
    const bool sums = sweep.sum_scalar != no_scalar;
    const yk_arg total = yk_all(arrays.totals.at(sums ? sweep.sum_scalar : 0));
    const yk_axis rows = yk_widen(yk_follow(0), sweep.above, sweep.below);
    const std::array<yk_arg, 8> args = {YK_MAP(arrays.fields.at(sweep.from), rows, yk_follow(1)),
                                        yk_own(arrays.fields.at(sweep.to)),
                                        yk_int(sweep.above),
                                        yk_int(sweep.below),
                                        salt,
                                        yk_int(sweep.delay),
                                        yk_sched(sweep.scheduler),
                                        sweep.accumulates ? yk_accumulate(total) : total};
    return (sweep.as_task ? yk_task : yk_for)(runtime, sums ? &stir_and_sum : &stir, sweep.range,
                                              7 + sums, args.data());
}

inline yk_status submit(yk_runtime *runtime, const Sweep &sweep, const SweptArrays &arrays)
{
    const yk_arg salt = sweep.salt_scalar == no_scalar
                            ? yk_uint(sweep.salt)
                            : yk_all(arrays.totals.at(sweep.salt_scalar));
    const yk_span rows = sweep.range.axis[0];
    yk_array *to = arrays.fields.at(sweep.to);
    switch (sweep.kind) {
    case Kind::SPARSE:
        return YK_FOR(runtime, &stir_entries, YK_BOX({rows.begin, rows.end}),
                      YK_MAP(arrays.starts, yk_window(0, 0, 1)),
                      yk_csr_rows(arrays.fields[entries_field], arrays.starts),
                      YK_MAP(to, yk_follow(0), yk_fixed(0, 1)), salt, yk_sched(sweep.scheduler));
    case Kind::NEW_STARTS:
        return YK_FOR(runtime, &move_starts, YK_BOX({rows.begin, rows.end}), yk_own(arrays.starts),
                      salt, yk_sched(sweep.scheduler));
    case Kind::CALL:
        return YK_CALL(runtime, stir_on_host, nullptr, yk_inout(yk_tile(to, sweep.range)),
                       yk_uint(sweep.salt));
    default:
        return submit_stencil(runtime, sweep, arrays, salt);
    }
}

inline void run_stencil_serially(const Sweep &sweep, SweptValues &values, uint32_t salt)
{
    const Field &from = values.fields.at(sweep.from);
    const int64_t rows = from.box.axis[0].end, columns = from.box.axis[1].end;
    uint32_t sum = 0;
    for (int64_t i = sweep.range.axis[0].begin; i < sweep.range.axis[0].end; i++) {
        const uint32_t *above = &from.values[(i - sweep.above + rows) % rows * columns],
                       *below = &from.values[(i + sweep.below) % rows * columns];
        uint32_t *to = &values.fields.at(sweep.to).values[i * columns];
        for (int64_t j = sweep.range.axis[1].begin; j < sweep.range.axis[1].end; j++)
            sum += to[j] = 3 * above[j] + 5 * below[j] + 7 * to[j] + salt;
    }
    if (sweep.sum_scalar != no_scalar)
        values.totals.at(sweep.sum_scalar) =
            sum + (sweep.accumulates ? values.totals.at(sweep.sum_scalar) : 0);
}

inline void run_serially(const Sweep &sweep, SweptValues &values)
{
    const uint32_t salt =
        sweep.salt_scalar == no_scalar ? sweep.salt : values.totals.at(sweep.salt_scalar);
    const yk_span rows = sweep.range.axis[0];
    Field &to = values.fields.at(sweep.to);
    switch (sweep.kind) {
    case Kind::SPARSE:
        for (int64_t i = rows.begin; i < rows.end; i++)
            for (int32_t k = values.starts[i]; k < values.starts[i + 1]; k++) {
                uint32_t &entry = values.fields[entries_field].values[k];
                entry = 3 * entry + to.values[to.position({i, 0})];
                to.values[to.position({i, 0})] += entry ^ salt;
            }
        break;
    case Kind::NEW_STARTS:
        for (int64_t i = rows.begin; i < rows.end; i++)
            values.starts[i] = int32_t(2 * i + (i * (salt % 16)) % 3);
        break;
    case Kind::CALL:
        for_each_index(sweep.range, [&](const Index &at) {
            to.values[to.position(at)] = 9 * to.values[to.position(at)] + sweep.salt;
        });
        break;
    default:
        run_stencil_serially(sweep, values, salt);
    }
}

} // namespace property
