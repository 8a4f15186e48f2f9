#include "common.h"

static const app_option options[] = {{0}};

const app app_stream = {.name = "stream", .summary = "", .options = options};
