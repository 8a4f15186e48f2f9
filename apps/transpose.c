#include "common.h"

static const app_option options[] = {{0}};

const app app_transpose = {.name = "transpose", .summary = "", .options = options};
