// Each of these measures, compares the sides' results, and prints its row of the table.
#pragma once

namespace bench
{

void empty_loop_row(int rounds);
void jacobi_row(int rounds);
void metg_row(int rounds);
void repeated_metg_row(int rounds);
void trisolve_row(int rounds);
void openblas_row(int rounds);
void opencl_row(int rounds);
void idle_row(int rounds);

} // namespace bench
