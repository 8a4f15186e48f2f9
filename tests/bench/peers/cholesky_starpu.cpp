#include "measure.hpp"
#include "peers/cholesky.hpp"
#include "peers/team.hpp"

#include <starpu.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

namespace bench
{
namespace
{

constexpr int size = TiledMatrix::size, count = TiledMatrix::count;

void require_success(int error)
{
    if (error != 0)
        throw std::runtime_error(std::string("StarPU: ") + std::strerror(-error));
}

blas_tile tile_in(void *buffer)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps the address as an integer
    return {reinterpret_cast<double *>(STARPU_MATRIX_GET_PTR(buffer)), size};
}

void factor(void **buffers, void * /*argument*/)
{
    blas_factor(size, tile_in(buffers[0]));
}

void solve(void **buffers, void * /*argument*/)
{
    blas_solve(size, size, tile_in(buffers[0]), tile_in(buffers[1]));
}

void update_diagonal(void **buffers, void * /*argument*/)
{
    blas_update_diagonal(size, size, tile_in(buffers[0]), tile_in(buffers[1]));
}

void update(void **buffers, void * /*argument*/)
{
    blas_update(size, size, size, tile_in(buffers[0]), tile_in(buffers[1]), tile_in(buffers[2]));
}

// A codelet that reads some tiles and updates the last. StarPU saves its model at each shutdown.
class Kernel
{
  public:
    Kernel(const char *name, starpu_cpu_func_t function, int tiles)
    {
        model_.type = STARPU_HISTORY_BASED;
        model_.symbol = name;
        starpu_codelet_init(&codelet_);
        codelet_.cpu_funcs[0] = function;
        codelet_.nbuffers = tiles;
        for (int tile = 0; tile < tiles; tile++)
            codelet_.modes[tile] = tile + 1 < tiles ? STARPU_R : STARPU_RW;
    }

    void learn_times()
    {
        codelet_.model = &model_;
    }

    void submit(std::initializer_list<starpu_data_handle_t> tiles, int priority)
    {
        starpu_task *task = starpu_task_create();
        task->cl = &codelet_;
        task->priority = priority;
        std::copy(tiles.begin(), tiles.end(), task->handles);
        require_success(starpu_task_submit(task));
    }

  private:
    starpu_perfmodel model_{};
    starpu_codelet codelet_{};
};

int priority_of(int i, int j, int k)
{
    return cholesky_priority(&TiledMatrix::tiling, i, j, k);
}

class Session
{
  public:
    Session(const TiledMatrix &matrix, const std::string &policy)
    {
        sched_getaffinity(0, sizeof main_thread_mask_, &main_thread_mask_);
        starpu_conf conf;
        starpu_conf_init(&conf);
        conf.precedence_over_environment_variables = 1;
        conf.sched_policy_name = policy.c_str();
        conf.ncpus = Team::size();
        conf.ncuda = conf.nopencl = 0;
        conf.global_sched_ctx_min_priority = 0;
        conf.global_sched_ctx_max_priority = priority_of(0, 0, 0);
        require_success(starpu_init(&conf));

        // The other policies read no model, and would only pay for keeping one.
        if (policy == "dmdas")
            for (Kernel *kernel : {&factor_, &solve_, &update_diagonal_, &update_})
                kernel->learn_times();
        for (int i = 0; i < count; i++)
            for (int j = 0; j <= i; j++)
                starpu_matrix_data_register(&tiles_[i][j], STARPU_MAIN_RAM,
                                            reinterpret_cast<uintptr_t>(matrix.tile(i, j).first),
                                            size, size, size, sizeof(double));
    }

    ~Session()
    {
        for (int i = 0; i < count; i++)
            for (int j = 0; j <= i; j++)
                starpu_data_unregister(tiles_[i][j]);
        starpu_shutdown();
        // StarPU may have bound this thread, and the other sides would then see one core.
        sched_setaffinity(0, sizeof main_thread_mask_, &main_thread_mask_);
    }

    Session(const Session &) = delete;
    Session &operator=(const Session &) = delete;

    void run()
    {
        for (int k = 0; k < count; k++) {
            factor_.submit({tiles_[k][k]}, priority_of(k, k, k));
            for (int i = k + 1; i < count; i++)
                solve_.submit({tiles_[k][k], tiles_[i][k]}, priority_of(i, k, k));
            for (int j = k + 1; j < count; j++) {
                update_diagonal_.submit({tiles_[j][k], tiles_[j][j]}, priority_of(j, j, k));
                for (int i = j + 1; i < count; i++)
                    update_.submit({tiles_[i][k], tiles_[j][k], tiles_[i][j]},
                                   priority_of(i, j, k));
            }
        }
        require_success(starpu_task_wait_for_all());
    }

  private:
    Kernel factor_{"bench_potrf", factor, 1}, solve_{"bench_trsm", solve, 2};
    Kernel update_diagonal_{"bench_syrk", update_diagonal, 2}, update_{"bench_gemm", update, 3};
    starpu_data_handle_t tiles_[count][count] = {};
    cpu_set_t main_thread_mask_{};
};

} // namespace

double starpu_cholesky(const TiledMatrix &matrix, const char *policy)
{
    Session session(matrix, policy);
    return seconds_for([&] { session.run(); });
}

} // namespace bench
