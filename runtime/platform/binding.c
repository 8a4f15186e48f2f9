#include "platform/binding.h"

#include "base/variables.h"
#include "platform/launcher.h"

#include <math.h>
#include <stdio.h>

/* mpirun passes its options on as variables. */
static bool has_chosen_binding(void)
{
    static const char *const options[] = {
        "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_set",
        "OMPI_MCA_hwloc_base_cpu_list",       "OMPI_MCA_rmaps_base_cpus_per_rank",
        "OMPI_MCA_rmaps_rank_file_path",      "OMPI_MCA_orte_rankfile"};
    for (size_t index = 0; index < sizeof options / sizeof *options; index++)
        if (yk_variable(options[index], NULL))
            return true;
    return strcasestr(yk_variable("OMPI_MCA_rmaps_base_mapping_policy", ""), "pe=") != NULL;
}

static bool wants_more_cores(const char *devices, int cores)
{
    yk_device_list wanted = {.count[YK_CPU] = YK_ALL_OF_KIND};
    return (!devices || yk_device_list_parse(devices, &wanted) == YK_OK) &&
           (wanted.count[YK_CPU] == YK_ALL_OF_KIND || wanted.count[YK_CPU] > cores);
}

void yk_binding_warn(const yk_survey *survey, const char *devices)
{
    static const char variable[] = "OMPI_COMM_WORLD_LOCAL_SIZE";
    static bool warned;
    const long ranks = strtol(yk_variable(variable, "0"), NULL, 10);
    const int own = survey->undivided_cores;
    if (warned || ranks < 1 || strcmp(yk_variable("OMPI_COMM_WORLD_RANK", ""), "0") != 0 ||
        has_chosen_binding() || !wants_more_cores(devices, own))
        return;
    const double given =
        fmin(yk_topology_cores_of(yk_launcher_process(variable)), ceil(survey->quota.cores));
    warned = (double)ranks * own < given;
    if (warned)
        fprintf(stderr,
                "yoke: warning: mpirun has bound the ranks to %ld of this node's %.0f cores; "
                "give it --bind-to none to use them all\n",
                ranks * own, given);
}
