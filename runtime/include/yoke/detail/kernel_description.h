/* How YK_KERNEL and YK_SHARED become a yk_kernel and its parts. Not for direct use. */
#ifndef YOKE_DETAIL_KERNEL_DESCRIPTION_H
#define YOKE_DETAIL_KERNEL_DESCRIPTION_H

#include <yoke/detail/cpu_versions.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): most of these arguments are declarators */

#define YK_HERE_ __FILE__ ":" YK_TEXT_(__LINE__)

#define YK_SHARED_DESCRIPTION_(name, ...) \
    static const char name##_yk_text[] YK_UNUSED_ = #__VA_ARGS__; \
    static const char name##_yk_origin[] YK_UNUSED_ = YK_HERE_;

#define YK_BODY_PART_(K, params, ...) \
    {YK_PART_BODY, K##_yk_cpu, #__VA_ARGS__, YK_BUILT_AS_(K), 0, NULL}, \
    {YK_PART_ORIGIN, NULL, YK_HERE_, #K, 0, NULL}, \
    {YK_PART_PERIODIC, K##_yk_periodic, NULL, NULL, 0, NULL}, \
    {YK_PART_CHECKED, K##_yk_checked, NULL, NULL, 0, NULL}, \
    {YK_PART_TYPES, NULL, YK_FOR_EACH_(YK_TYPE_NAME_, , , YK_UNWRAP_ params), NULL, 0, NULL},
#define YK_PARTS_(parts) YK_FOR_EACH_(YK_PART_, , , YK_UNWRAP_ parts)
#define YK_PART_(a, b, part) YK_PART_OF_KIND_ part
#define YK_PART_OF_KIND_(kind, ...) YK_PART_##kind(__VA_ARGS__)
#define YK_PART_uses(block) \
    {YK_PART_SHARED, NULL, block##_yk_text, NULL, 0, NULL}, \
    {YK_PART_ORIGIN, NULL, block##_yk_origin, #block, 0, NULL},
#define YK_PART_cpu(function) {YK_PART_CPU, function, NULL, NULL, 0, NULL},
#define YK_PART_opencl(function, source) {YK_PART_OPENCL, function, source, NULL, 0, NULL},
#define YK_PART_cuda(function) {YK_PART_CUDA, function, NULL, NULL, 0, NULL},
#define YK_PART_cuda_prepare(function) {YK_PART_CUDA_PREPARE, function, NULL, NULL, 0, NULL},
#define YK_PART_opencl_file(path, entry) {YK_PART_OPENCL_FILE, NULL, path, entry, 0, NULL},
#define YK_PART_flop(count) {YK_PART_FLOP, NULL, NULL, NULL, count, NULL},
#define YK_PART_cost(function) {YK_PART_COST, NULL, NULL, NULL, 0, function},
#define YK_INDEX_NAME_(a, b, index) #index,

#define YK_DESCRIPTION_(K, indices, params, ...) \
    static const yk_param K##_yk_params[] = {YK_EACH_PARAM_(YK_ROW_, K, params)}; \
    static const yk_part K##_yk_parts[] = {__VA_ARGS__}; \
    static const yk_kernel K YK_UNUSED_ = { \
        sizeof(yk_kernel), #K, \
        YK_COUNT_ indices, YK_IS_CPP_, {YK_FOR_EACH_(YK_INDEX_NAME_, , , YK_UNWRAP_ indices)}, \
        YK_COUNT_ params, K##_yk_params, \
        (int)(sizeof K##_yk_parts / sizeof K##_yk_parts[0]), K##_yk_parts};

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
