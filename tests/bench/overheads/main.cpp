// What the runtime itself costs: the rows of speed.sh's last table, where there is little else to
// time.
#include "command.hpp"
#include "rows.hpp"
#include "sides.hpp"

namespace
{

const struct {
    const char *name;
    void (*print)(int rounds);
} rows[] = {
    {"empty-loop", bench::empty_loop_row},
    {"jacobi-256", bench::jacobi_row},
    {"metg", bench::metg_row},
    {"metg-repeated", bench::repeated_metg_row},
    {"trisolve", bench::trisolve_row},
    {"openblas", bench::openblas_row},
#ifdef OVERHEADS_OPENCL
    {"opencl", bench::opencl_row},
#endif
    {"idle", bench::idle_row},
};

void print_rows(const bench::Command &command)
{
    // The first count takes a runtime, and must see this thread unbound.
    bench::worker_count();
    for (const std::string &name : command.apps)
        for (const auto &row : rows)
            if (name == row.name)
                row.print(command.pairs);
}

} // namespace

int main(int argc, char **argv)
{
    bench::Command defaults = {15, {}};
    for (const auto &row : rows)
        defaults.apps.emplace_back(row.name);
    return bench::run_command(argc, argv, defaults, print_rows);
}
