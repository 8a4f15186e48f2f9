/* A command's arguments, checked against the options that it and its apps take. */
#ifndef YOKE_TOOLS_REQUEST_H
#define YOKE_TOOLS_REQUEST_H

#include "app.h"

enum {
    MAX_NAMES = 32,
    MAX_OPTION_TABLES = 3
};

/* The items of a list such as "static,lp". */
typedef struct name_list {
    int count;
    char names[MAX_NAMES][64];
} name_list;

yk_status name_list_parse(name_list *list, const char *what, const char *text);
yk_status name_list_add(name_list *list, const char *what, const char *name);

typedef struct syntax {
    const char *command;
    int most_apps;                                /* if not 0, at least one is needed */
    const app_option *options[MAX_OPTION_TABLES]; /* NULL after the last */
} syntax;

typedef struct request {
    int app_count;
    const app *apps[MAX_NAMES];
    app_settings settings; /* a flag's value is "" */
    name_list loaded;      /* the schedulers that --load added */
} request;

/* `arguments` follow the command, end with NULL, and must outlive the request. */
yk_status request_parse(request *request, const syntax *syntax, char **arguments);
bool request_has(const request *request, const char *option);

#endif
