#include "common.h"

static const app_option options[] = {{0}};

const app app_blackscholes = {.name = "blackscholes", .summary = "", .options = options};
