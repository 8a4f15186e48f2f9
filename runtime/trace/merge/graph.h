/* Works out which kernels depend on which, from the boxes that they accessed.
 *
 * The planner's dependencies cannot serve: they leave out commands that had finished, and their
 * copies order kernels that are unrelated. */
#ifndef YOKE_TRACE_MERGE_GRAPH_H
#define YOKE_TRACE_MERGE_GRAPH_H

#include "trace/record/event.h"

YK_BEGIN_DECLS

typedef struct yk_graph yk_graph;

/* Past `most_bytes`, the graph forgets the oldest uses, and so their edges. Returns NULL if out of
 * memory. */
yk_graph *yk_graph_create(size_t most_bytes);
void yk_graph_destroy(yk_graph *graph);

/* Sets the kernel's `depends`, which lasts until the next call. Give the kernels in the order of
 * their submissions. */
yk_status yk_graph_add(yk_graph *graph, yk_event *kernel);

YK_END_DECLS

#endif
