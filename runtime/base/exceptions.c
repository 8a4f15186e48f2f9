#include "base/exceptions.h"

#include "base/status.h"

#include <link.h>
#include <stdatomic.h>

enum {
    MOST_OBJECTS = 256
};

/* The program, or a shared object. A callback keeps its own object loaded and no other, so it is
 * given that object's catcher, or else the program's. */
typedef struct loaded_object {
    _Atomic uintptr_t begin, end;
    _Atomic yk_catcher_ catcher;
    int files; /* that have lent a catcher; the slot is free if there are none */
} loaded_object;

/* The loader runs one constructor at a time, so these have one writer. */
static loaded_object library, program, plug_ins[MOST_OBJECTS];
static atomic_int plug_in_count;

static struct {
    void (*report)(void *context, yk_status status);
    void *context;
} deferred;

/* ---- Lending ---- */

typedef struct search {
    uintptr_t address, begin, end;
    int objects_before; /* the program comes first */
} search;

static int find_segment(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    search *wanted = context;
    for (int index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
        wanted->begin = object->dlpi_addr + segment->p_vaddr;
        wanted->end = wanted->begin + segment->p_memsz;
        if (segment->p_type == PT_LOAD && wanted->address >= wanted->begin &&
            wanted->address < wanted->end)
            return 1;
    }
    wanted->objects_before++;
    return 0;
}

static bool holds(const loaded_object *object, uintptr_t address)
{
    return address >= object->begin && address < object->end;
}

static loaded_object *plug_in_for(uintptr_t address)
{
    loaded_object *unused = NULL;
    for (loaded_object *each = plug_ins; each < plug_ins + plug_in_count; each++) {
        if (each->files > 0 && holds(each, address))
            return each;
        unused = each->files == 0 ? each : unused;
    }
    return unused || plug_in_count == MOST_OBJECTS ? unused : &plug_ins[plug_in_count++];
}

static void set_bounds(loaded_object *object, const search *found)
{
    object->begin = found->begin;
    object->end = found->end;
}

void yk_catcher_count_(yk_catcher_ catcher, int change)
{
    search own = {.address = (uintptr_t)find_segment}, lender = {.address = (uintptr_t)catcher};
    if (!dl_iterate_phdr(find_segment, &own) || !dl_iterate_phdr(find_segment, &lender))
        return;
    if (own.begin != lender.begin)
        set_bounds(&library, &own);
    /* The program's catcher stays, for work that runs after its static destructors. */
    if (lender.objects_before == 0) {
        program.catcher = catcher;
        return;
    }
    loaded_object *object = plug_in_for(lender.address);
    if (!object || object->files + change < 0)
        return;
    object->files += change;
    set_bounds(object, object->files > 0 ? &lender : &(search){0});
    if (change > 0)
        object->catcher = catcher;
}

/* ---- Catching ---- */

yk_catcher_ yk_catcher_for(uintptr_t function)
{
    for (const loaded_object *each = plug_ins; each < plug_ins + plug_in_count; each++)
        if (holds(each, function))
            return each->catcher;
    return holds(&library, function) ? NULL : program.catcher;
}

static void note_exception(const char *what)
{
    yk_fail(YK_ERROR_KERNEL, "it threw an exception: %s", what ? what : "");
}

yk_status yk_catch(yk_catcher_ catcher, void (*call)(void *), void *context, yk_status failure)
{
    if (catcher)
        return catcher(call, context, note_exception) ? YK_OK : failure;
    call(context);
    return YK_OK;
}

void yk_defer_failures_to(void (*report)(void *context, yk_status status), void *context)
{
    deferred.report = report;
    deferred.context = context;
}

void yk_defer_failure(yk_status status)
{
    if (deferred.report)
        deferred.report(deferred.context, status);
}
