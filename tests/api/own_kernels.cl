/* Plain OpenCL, as a user would have it already: each work-group adds up its part. */
__kernel void sum_groups(__global const int *x, __global int *sums, int factor)
{
    __local int part[16];
    part[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        int sum = 0;
        for (size_t item = 0; item < get_local_size(0); item++)
            sum += part[item];
        sums[get_group_id(0)] = factor * sum;
    }
}
