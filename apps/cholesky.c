#include "common.h"

static const app_option options[] = {{0}};

const app app_cholesky = {.name = "cholesky", .summary = "", .options = options};
