/* Uses Yoke from a constructor, during which no other thread can load a library. */
#include <stdio.h>
#include <time.h>
#include <yoke.h>

enum {
    LENGTH = 100000
};

static double counts[LENGTH];

/* For long enough that a variant is compiled. */
static bool counts_rightly(yk_runtime *runtime, const yk_kernel *kernel)
{
    yk_array *array = NULL;
    bool failed = yk_array_wrap(runtime, &array, counts, YK_F64, YK_SHAPE(LENGTH));
    double passes = 0;
    for (const time_t start = time(NULL); !failed && time(NULL) < start + 2; passes++) {
        failed = YK_FOR(runtime, kernel, YK_BOX({0, LENGTH}), yk_own(array)) || yk_wait(runtime);
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
    return !failed && counts[LENGTH - 1] == passes * (LENGTH - 1);
}

__attribute__((constructor)) static void run(void)
{
    const yk_kernel *kernel = NULL;
    yk_runtime *runtime = NULL;
    yk_config config = YK_CONFIG_INIT;
    config.devices = "cpu:1";
    const bool is_right =
        !yk_kernel_create(&kernel, "add",
                          "YK_KERNEL(add, (i), ((inout, double, x)), { YK_AT(x, i) += i; })") &&
        !yk_init(&runtime, &config) && counts_rightly(runtime, kernel);
    puts(!yk_shutdown(runtime) && is_right ? "right" : yk_error_message());
    yk_kernel_destroy(kernel);
}
