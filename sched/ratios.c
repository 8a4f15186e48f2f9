/* Minimise T, where for each kind k the sum over devices d of ratio[k][d] is 1, and for each device
 * the sum over kinds of ratio[k][d] * load[k][d] is at most T. */
#include "ratios.h"

#include <glpk.h>
#include <math.h>
#include <setjmp.h>

/* Loads are scaled and capped to stay within the simplex method's tolerances. */
static const double heaviest_load = 1e6;
static const double least_ratio = 1e-5;
/* Among the solutions with the same finish time, this term picks the one that does the least
 * work. */
static const double cost_of_work = 1e-4;

typedef struct program {
    int kinds, devices;
    const double *loads;
} program;

/* The time to run the kinds one after another, each on its best device. */
static double time_scale(const program *lp)
{
    double total = 0;
    for (int kind = 0; kind < lp->kinds; kind++) {
        double least = INFINITY;
        for (int device = 0; device < lp->devices; device++)
            if (lp->loads[kind * lp->devices + device] > 0)
                least = fmin(least, lp->loads[kind * lp->devices + device]);
        total += least;
    }
    return total;
}

/* GLPK counts from 1. The devices' rows come before the kinds', and T is the last column. */
static void add_ratio_columns(glp_prob *problem, const program *lp)
{
    const double scale = time_scale(lp);
    glp_add_cols(problem, lp->kinds * lp->devices);
    for (int cell = 0; cell < lp->kinds * lp->devices; cell++) {
        const double load = fmin(lp->loads[cell] / scale, heaviest_load);
        const int rows[] = {0, 1 + cell % lp->devices, 1 + lp->devices + cell / lp->devices};
        const double values[] = {0, load < 1 / heaviest_load ? 0 : load, 1};
        glp_set_mat_col(problem, 1 + cell, 2, rows, values);
        glp_set_col_bnds(problem, 1 + cell, lp->loads[cell] > 0 ? GLP_LO : GLP_FX, 0, 0);
        glp_set_obj_coef(problem, 1 + cell, cost_of_work * load);
    }
}

static void add_finish_column(glp_prob *problem, int devices)
{
    int rows[1 + YK_MAX_WORKERS];
    double values[1 + YK_MAX_WORKERS];
    for (int row = 0; row <= devices; row++) {
        rows[row] = row;
        values[row] = -1;
    }
    const int column = glp_add_cols(problem, 1);
    glp_set_mat_col(problem, column, devices, rows, values);
    glp_set_col_bnds(problem, column, GLP_LO, 0, 0);
    glp_set_obj_coef(problem, column, 1);
}

static bool read_row(glp_prob *problem, int first_column, int devices, double *ratios)
{
    double total = 0;
    for (int device = 0; device < devices; device++) {
        const double ratio = glp_get_col_prim(problem, first_column + device);
        ratios[device] = ratio > least_ratio ? ratio : 0;
        total += ratios[device];
    }
    if (!isnormal(total))
        return false;
    for (int device = 0; device < devices; device++)
        ratios[device] /= total;
    return true;
}

static bool solve(const program *lp, double *ratios)
{
    glp_prob *problem = glp_create_prob();
    const int rows = lp->devices + lp->kinds;
    glp_add_rows(problem, rows);
    for (int row = 1; row <= rows; row++)
        if (row <= lp->devices)
            glp_set_row_bnds(problem, row, GLP_UP, 0, 0);
        else
            glp_set_row_bnds(problem, row, GLP_FX, 1, 1);
    add_ratio_columns(problem, lp);
    add_finish_column(problem, lp->devices);

    glp_smcp parameters;
    glp_init_smcp(&parameters);
    parameters.msg_lev = GLP_MSG_OFF;
    parameters.it_lim = 100 * rows; /* workers are waiting, so the solver must not cycle */
    bool solved = glp_simplex(problem, &parameters) == 0 && glp_get_status(problem) == GLP_OPT;
    for (int kind = 0; solved && kind < lp->kinds; kind++)
        solved =
            read_row(problem, 1 + kind * lp->devices, lp->devices, ratios + kind * lp->devices);
    glp_delete_prob(problem);
    return solved;
}

static int swallow_output(void *unused, const char *text)
{
    (void)unused, (void)text;
    return 1;
}

static void escape(void *target)
{
    longjmp(*(jmp_buf *)target, 1);
}

/* By default, GLPK prints and aborts when it runs out of memory. */
static bool solve_guarded(const program *lp, double *ratios)
{
    jmp_buf target;
    if (setjmp(target) != 0)
        return false;
    glp_term_hook(swallow_output, NULL);
    glp_error_hook(escape, &target);
    return solve(lp, ratios);
}

/* GLPK keeps an environment per thread. If the user's code made this thread's environment, its
 * hooks stay unchanged: hooks cannot be read back, and the only recovery from an error is to free
 * the whole environment. */
bool yk_ratios_solve(int kinds, int devices, const double *loads, double *ratios)
{
    enum {
        CREATED,
        ALREADY_THERE
    };
    const program lp = {kinds, devices, loads};
    const int environment = glp_init_env();
    if (environment != CREATED)
        return environment == ALREADY_THERE && solve(&lp, ratios);
    const bool solved = solve_guarded(&lp, ratios);
    glp_free_env();
    return solved;
}
