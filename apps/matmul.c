#include "common.h"

static const app_option options[] = {{0}};

const app app_matmul = {.name = "matmul", .summary = "", .options = options};
