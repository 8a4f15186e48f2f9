/* The CPU time that control groups allow this process, as a container's `--cpus` sets it. */
#ifndef YOKE_PLATFORM_QUOTA_H
#define YOKE_PLATFORM_QUOTA_H

/* In cores: the least of its own group's and those above, in version 1 or 2. Infinite for none. */
double yk_cpu_quota(void);

#endif
