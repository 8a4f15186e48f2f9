/* The CPU time that control groups allow this process, as a container's `--cpus` sets it. */
#ifndef YOKE_PLATFORM_QUOTA_H
#define YOKE_PLATFORM_QUOTA_H

/* In cores: the least quota of the process's group and its ancestors, in cgroup version 1 or 2.
 * Infinite if there is no quota. */
double yk_cpu_quota(void);

#endif
