#include "graphs/reference.h"

/* Four rows of b at a time, since a check has as much arithmetic as the factorisation. */
static void add_row(int64_t order, const double *a_row, const double *b, double *restrict sum_row)
{
    int64_t k = 0;
    for (; k + 4 <= order; k += 4)
        for (int64_t j = 0; j < order; j++)
            sum_row[j] += a_row[k] * b[k * order + j] + a_row[k + 1] * b[(k + 1) * order + j] +
                          a_row[k + 2] * b[(k + 2) * order + j] +
                          a_row[k + 3] * b[(k + 3) * order + j];
    for (; k < order; k++)
        for (int64_t j = 0; j < order; j++)
            sum_row[j] += a_row[k] * b[k * order + j];
}

void reference_add_product(int64_t order, const double *a, const double *b, double *sum)
{
    for (int64_t i = 0; i < order; i++)
        add_row(order, &a[i * order], b, &sum[i * order]);
}
