#include "common.h"

static const app_option options[] = {{0}};

const app app_nbody = {.name = "nbody", .summary = "", .options = options};
