/* Works out which kernels depend on which, from the boxes that they touched.
 *
 * The planner's own order will not do: it leaves out steps that had finished, and its copies order
 * kernels that have nothing to do with each other. */
#ifndef YOKE_TRACE_MERGE_GRAPH_H
#define YOKE_TRACE_MERGE_GRAPH_H

#include "trace/record/event.h"

YK_BEGIN_DECLS

typedef struct yk_graph yk_graph;

/* Past `most_bytes`, it forgets the oldest uses, and so their edges. NULL without memory. */
yk_graph *yk_graph_create(size_t most_bytes);
void yk_graph_destroy(yk_graph *graph);

/* Sets the kernel's `depends`, which lasts until the next call. Give the kernels in the order of
 * their submissions. */
yk_status yk_graph_add(yk_graph *graph, yk_event *kernel);

YK_END_DECLS

#endif
