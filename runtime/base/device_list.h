/* Device lists such as "cpu:2,opencl:all". */
#ifndef YOKE_BASE_DEVICE_LIST_H
#define YOKE_BASE_DEVICE_LIST_H

#include <yoke/types.h>

YK_BEGIN_DECLS

enum {
    YK_DEVICE_KINDS = YK_CUDA + 1,
    YK_ALL_OF_KIND = -1
};

typedef struct yk_device_list {
    int count[YK_DEVICE_KINDS]; /* or YK_ALL_OF_KIND */
} yk_device_list;

yk_status yk_device_list_parse(const char *text, yk_device_list *list);

YK_END_DECLS

#endif
