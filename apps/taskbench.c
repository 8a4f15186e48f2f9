#include "common.h"

static const app_option options[] = {{0}};

const app app_taskbench = {.name = "taskbench", .summary = "", .options = options};
