// Parallel loops on OpenMP. The plainest runs on oneTBB where PEER_TBB is defined.
#pragma once

#ifdef PEER_TBB
#include <tbb/parallel_for.h>
#endif

#include <cstdint>

// Marks what PeerModule::function may look for.
#define PEER_EXPORT extern "C" __attribute__((visibility("default")))

namespace bench
{

#ifdef PEER_TBB

// Equal shares, which stay with their threads from one loop to the next.
template <class Body> void parallel_for(int64_t begin, int64_t end, Body body)
{
    tbb::parallel_for(begin, end, body, tbb::static_partitioner());
}

#else

template <class Body> void parallel_for(int64_t begin, int64_t end, Body body)
{
#pragma omp parallel for schedule(static) firstprivate(body)
    for (int64_t index = begin; index < end; index++)
        body(index);
}

// For iterations that are handed out as threads come free.
template <class Body> void parallel_for_dynamic(int64_t begin, int64_t end, Body body)
{
#pragma omp parallel for schedule(dynamic) firstprivate(body)
    for (int64_t index = begin; index < end; index++)
        body(index);
}

// Calls body(index, partial) in equal shares. A Sum starts as Sum{} and has +=.
template <class Sum, class Body> Sum parallel_sum(int64_t begin, int64_t end, Body body)
{
    Sum total{};
#pragma omp declare reduction(add:Sum : omp_out += omp_in) initializer(omp_priv = Sum{})
#pragma omp parallel for schedule(static) firstprivate(body) reduction(add : total)
    for (int64_t index = begin; index < end; index++)
        body(index, total);
    return total;
}

#endif

} // namespace bench
