#include "platform/launcher.h"

#include "base/variables.h"

#include <stdio.h>
#include <unistd.h>

/* ---- Ancestors ---- */

/* Passes each record of a process's file to `test`, until that returns true. */
static bool any_record(pid_t process, const char *name, int separator,
                       bool (*test)(const char *record, void *context), void *context)
{
    char path[64], *record = NULL;
    snprintf(path, sizeof path, "/proc/%ld/%s", (long)process, name);
    FILE *file = fopen(path, "re");
    bool found = false;
    for (size_t room = 0; file && !found && getdelim(&record, &room, separator, file) > 0;)
        found = test(record, context);
    free(record);
    if (file)
        fclose(file);
    return found;
}

static bool read_parent(const char *line, void *parent)
{
    static const char label[] = "PPid:";
    if (strncmp(line, label, strlen(label)) != 0)
        return false;
    *(pid_t *)parent = (pid_t)strtol(line + strlen(label), NULL, 10);
    return true;
}

static pid_t parent_of(pid_t process)
{
    pid_t parent = 0;
    any_record(process, "status", '\n', read_parent, &parent);
    return parent;
}

static bool is_own_entry(const char *entry, void *variable)
{
    const size_t length = strlen(variable);
    return strncmp(entry, variable, length) == 0 && entry[length] == '=' &&
           strcmp(entry + length + 1, yk_variable(variable, "")) == 0;
}

static bool has_inherited(pid_t process, const char *variable)
{
    return process > 0 && any_record(process, "environ", '\0', is_own_entry, (void *)variable);
}

pid_t yk_launcher_process(const char *variable)
{
    pid_t process = getppid();
    while (has_inherited(process, variable))
        process = parent_of(process);
    return process;
}

typedef struct signs {
    bool has_library, shares_memory;
} signs;

/* A program may link MPI and never start it. One that has started it shares memory with the
 * launcher or the node's other ranks. */
static bool note_mapping(const char *line, void *context)
{
    signs *seen = context;
    seen->has_library |= strstr(line, "/libmpi") != NULL;
    seen->shares_memory |=
        strstr(line, " rw-s ") && (!strstr(line, " /dev/") || strstr(line, " /dev/shm/"));
    return seen->has_library && seen->shares_memory;
}

/* Between the launcher and a rank there may be scripts, timers and debuggers, but no MPI. */
static bool is_child_of_rank(const char *variable)
{
    for (pid_t process = getppid(); has_inherited(process, variable); process = parent_of(process))
        if (any_record(process, "maps", '\n', note_mapping, &(signs){0}))
            return true;
    return false;
}

/* ---- Variables ---- */

static long number_in(const char *variable)
{
    return strtol(yk_variable(variable, "0"), NULL, 10);
}

/* Slurm gives a batch script and an interactive shell the highest step numbers, or negative ones.
 * Under `srun --pty`, only the first task has a shell. */
static bool is_slurm_task(void)
{
    const long step = number_in("SLURM_STEP_ID");
    return yk_variable("SLURM_STEP_NUM_TASKS", NULL) && step >= 0 && step < 0xfffffff0 &&
           !yk_variable("SLURM_PTY_PORT", NULL);
}

/* An mpirun may itself run in one of Slurm's steps, so its variables come first. */
static const char *find_count(void)
{
    static const char *const counts[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"};
    for (size_t index = 0; index < sizeof counts / sizeof *counts; index++)
        if (yk_variable(counts[index], NULL))
            return counts[index];
    return is_slurm_task() ? "SLURM_STEP_NUM_TASKS" : NULL;
}

bool yk_launcher_find(yk_launcher *launcher)
{
    const char *count = find_count();
    const bool has_pmix = yk_variable("PMIX_RANK", NULL) != NULL;
    if (count ? number_in(count) <= 1 : !has_pmix)
        return false;
    *launcher = (yk_launcher){.variable = count ? count : "PMIX_RANK",
                              .has_others = count || number_in("PMIX_RANK") > 0,
                              .offers_mpi = has_pmix || strncmp(count, "SLURM", 5) != 0};
    return !is_child_of_rank(launcher->variable);
}

long yk_launcher_reserved_cpus(void)
{
    return is_slurm_task() && !has_inherited(getppid(), "SLURM_STEP_ID")
               ? number_in("SLURM_CPUS_PER_TASK")
               : 0;
}

yk_status yk_launcher_refuse(const yk_launcher *launcher, const char *cure)
{
    return YK_FAIL(YK_ERROR_RANKS,
                   "a launcher started this process as one of several (%s=%s), but %s, so each "
                   "would do all the work. %s. If separate copies are meant, set YOKE_DISTRIBUTE=0",
                   launcher->variable, yk_variable(launcher->variable, ""), yk_error_message(),
                   cure);
}
