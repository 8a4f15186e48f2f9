/* What control groups allow this process, as a container's `--cpus` and `--memory` set it. */
#ifndef YOKE_PLATFORM_QUOTA_H
#define YOKE_PLATFORM_QUOTA_H

/* Each is infinite if there is no limit. */
typedef struct yk_quota {
    double cores; /* worth of CPU time */
    double memory_bytes;
} yk_quota;

/* The least limits of the process's group and its ancestors, in cgroup version 1 or 2. */
yk_quota yk_quota_read(void);

#endif
