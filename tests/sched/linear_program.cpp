#include "support/catch.hpp"
#include "support/random.hpp"

#include <glpk.h>
#include <yoke/scheduler.h>

#include <cmath>
#include <numeric>

// CoreTSAR's program as its Figure 3 states it: minimise the sum of t+ and t-, where the shares f
// sum to one and f[j] p[j] - f[0] p[0] = t+[j] - t-[j].
static std::vector<double> solve_with_glpk(const std::vector<double> &p)
{
    const int n = int(p.size());
    glp_prob *problem = glp_create_prob();
    glp_add_rows(problem, n);
    glp_add_cols(problem, n + 2 * (n - 1));
    for (int column = 1; column <= glp_get_num_cols(problem); column++) {
        glp_set_col_bnds(problem, column, GLP_LO, 0, 0);
        glp_set_obj_coef(problem, column, column > n ? 1 : 0);
    }
    std::vector<int> all(n + 1);
    std::iota(all.begin(), all.end(), 0);
    glp_set_mat_row(problem, n, n, all.data(), std::vector<double>(n + 1, 1).data());
    glp_set_row_bnds(problem, n, GLP_FX, 1, 1);
    for (int j = 1; j < n; j++) {
        const int columns[] = {0, j + 1, 1, n + 2 * j - 1, n + 2 * j};
        const double values[] = {0, p[j], -p[0], -1, 1};
        glp_set_mat_row(problem, j, 4, columns, values);
        glp_set_row_bnds(problem, j, GLP_FX, 0, 0);
    }
    glp_smcp parameters;
    glp_init_smcp(&parameters);
    parameters.msg_lev = GLP_MSG_OFF;
    REQUIRE(glp_exact(problem, &parameters) == 0);
    REQUIRE(glp_get_status(problem) == GLP_OPT);
    std::vector<double> shares(n);
    for (int j = 0; j < n; j++)
        shares[j] = glp_get_col_prim(problem, j + 1);
    glp_delete_prob(problem);
    return shares;
}

TEST_CASE("the closed form solves the linear program")
{
    test::Random random(3);
    for (int instance = 0; instance < 300; instance++) {
        std::vector<double> times(random.between(1, 12)), shares(times.size());
        for (double &time : times)
            time = std::pow(10.0, double(random.between(-3000, 3000)) / 1000);
        yk_shares_balance(int(times.size()), times.data(), shares.data());
        const std::vector<double> optimum = solve_with_glpk(times);
        for (size_t worker = 0; worker < times.size(); worker++)
            REQUIRE(shares[worker] == Approx(optimum[worker]).epsilon(1e-7));
    }
}
