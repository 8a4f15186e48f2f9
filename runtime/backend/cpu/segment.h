/* Packs, unpacks and moves the segments of messages, in host memory. */
#ifndef YOKE_BACKEND_CPU_SEGMENT_H
#define YOKE_BACKEND_CPU_SEGMENT_H

#include "plan/command.h"

/* `view` is the segment's `from` or `to`. */
int64_t yk_segment_bytes(const yk_segment *segment, const yk_view *view);
/* Whether those bytes are in one piece and are only copied, so that they need no packing. */
bool yk_segment_is_plain(const yk_segment *segment, const yk_view *view);

void yk_segment_pack(const yk_segment *segment, void *buffer);
/* It may change the buffer. */
void yk_segment_unpack(const yk_segment *segment, void *buffer, bool peer_goes_first);
void yk_segment_move(const yk_segment *segment);

#endif
