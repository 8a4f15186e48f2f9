/* Finds OpenCL devices. */
#include "backend/opencl/opencl_discovery.h"

#include "backend/opencl/opencl.h"
#include "base/status.h"

#include <starpu_config.h>
#include <string.h>

static bool is_the_cpu(cl_device_id id)
{
    cl_device_type type = 0;
    YK_DEVICE_PROPERTY(id, CL_DEVICE_TYPE, type);
    return type & CL_DEVICE_TYPE_CPU;
}

int yk_opencl_compute_units(cl_device_id id)
{
    cl_uint units = 0;
    YK_DEVICE_PROPERTY(id, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    return units > 0 ? (int)units : 1;
}

/* OpenCL does not tell a GPU's lanes. These are usual for the vendors, and serve a first guess
 * only. */
static int lanes_per_unit(cl_device_id id, int cpu_lanes)
{
    enum {
        NVIDIA = 0x10de,
        INTEL = 0x8086
    };
    cl_uint vendor = 0;
    YK_DEVICE_PROPERTY(id, CL_DEVICE_VENDOR_ID, vendor);
    if (is_the_cpu(id))
        return cpu_lanes;
    if (vendor == NVIDIA)
        return 128;
    return vendor == INTEL ? 8 : 64;
}

/* Older headers lack these. */
enum {
    DEVICE_UUID = 0x106a,  /* cl_khr_device_uuid */
    PCI_BUS_INFO = 0x410f, /* cl_khr_pci_bus_info */
    TOPOLOGY_AMD = 0x4037  /* cl_amd_device_attribute_query */
};

/* AMD's extension tells no domain. */
static uint64_t bus_address_of(cl_device_id id)
{
    cl_uint place[4]; /* domain, bus, device and function */
    struct {
        cl_uint type; /* 1 for PCI Express */
        cl_uchar unused[17], bus, device, function;
    } amd;
    if (is_the_cpu(id))
        return 0;
    if (YK_DEVICE_PROPERTY(id, PCI_BUS_INFO, place) == CL_SUCCESS)
        return yk_bus_address(place[0], place[1], place[2]);
    return YK_DEVICE_PROPERTY(id, TOPOLOGY_AMD, amd) == CL_SUCCESS && amd.type == 1
               ? yk_bus_address(0, amd.bus, amd.device)
               : 0;
}

/* "Intel(R) FPGA Emulation Device" runs on the cores, and gives an accelerator's type. */
static bool is_emulator(cl_device_id id, const char *model)
{
    return !is_the_cpu(id) && strcasestr(model, "emulat") != NULL;
}

static void add_device(yk_machine *machine, cl_device_id id, int ordinal, int platform)
{
    cl_ulong memory = 0, largest = 0;
    cl_device_fp_config doubles = 0;
    char model[1024] = "";
    YK_DEVICE_PROPERTY(id, CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    YK_DEVICE_PROPERTY(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    YK_DEVICE_PROPERTY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    YK_DEVICE_PROPERTY(id, CL_DEVICE_NAME, model);
    if (is_emulator(id, model))
        return;
    yk_device device = {
        .info = {.kind = YK_OPENCL,
                 .lanes = yk_opencl_compute_units(id) * lanes_per_unit(id, machine->cpu_lanes),
                 .memory_bytes = memory,
                 .shares_the_cpu = is_the_cpu(id)},
        .ordinal = ordinal,
        .platform = platform,
        .lacks_doubles = doubles == 0,
        .largest_buffer = largest,
        .bus_address = bus_address_of(id)};
    memcpy(device.model, model, sizeof device.model - 1);
    if (!device.info.shares_the_cpu)
        YK_DEVICE_PROPERTY(id, DEVICE_UUID, device.uuid);
    yk_machine_add(machine, &device);
}

enum {
    MAX_PLATFORMS = 4,
    MAX_DEVICES =
        STARPU_MAXOPENCLDEVS < YK_MAX_MEMORIES ? STARPU_MAXOPENCLDEVS : YK_MAX_MEMORIES - 1
};

/* The devices in StarPU's order with STARPU_OPENCL_ON_CPUS set, so that the ordinals agree. */
typedef struct listing {
    cl_uint platform_count;
    int count;
    cl_device_id ids[MAX_DEVICES];
    int platforms[MAX_DEVICES]; /* the number of each one's */
    yk_status status;           /* a failure if some platform has refused a call */
} listing;

static yk_status list_platform(cl_platform_id platform, int number, listing *list)
{
    const cl_device_type types =
        CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CPU;
    char name[1024], vendor[1024];
    YK_TRY(YK_OPENCL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    YK_TRY(YK_OPENCL(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR, sizeof vendor, vendor, NULL));
    if (strcmp(name, "SOCL Platform") == 0)
        return YK_OK;
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    const cl_int error = clGetDeviceIDs(platform, types, MAX_DEVICES, ids, &count);
    if (error == CL_DEVICE_NOT_FOUND)
        return YK_OK;
    const yk_status status = yk_opencl_check(error, "clGetDeviceIDs");
    if (status != YK_OK)
        return YK_FAIL(status, "'%s': %s", name, yk_error_message());
    for (cl_uint device = 0; device < count && list->count < MAX_DEVICES; device++) {
        cl_device_type type = 0;
        YK_TRY(YK_OPENCL(clGetDeviceInfo, ids[device], CL_DEVICE_TYPE, sizeof type, &type, NULL));
        list->platforms[list->count] = number;
        list->ids[list->count++] = ids[device];
    }
    return YK_OK;
}

static listing list_devices(void)
{
    listing list = {.status = YK_OK};
    cl_platform_id platforms[MAX_PLATFORMS];
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &list.platform_count) != CL_SUCCESS)
        list.platform_count = 0;
    for (cl_uint index = 0; index < list.platform_count && index < MAX_PLATFORMS; index++)
        if (list_platform(platforms[index], (int)index, &list) != YK_OK)
            list.status = YK_ERROR_DEVICE;
    return list;
}

yk_status yk_opencl_discover(yk_machine *machine)
{
    const listing list = list_devices();
    const int before = machine->device_count;
    for (int ordinal = 0; ordinal < list.count; ordinal++)
        add_device(machine, list.ids[ordinal], ordinal, list.platforms[ordinal]);
    if (machine->device_count > before)
        return YK_OK;
    YK_TRY(list.status);
    if (list.count > 0)
        return YK_FAIL(YK_ERROR_DEVICE, "the OpenCL platforms show only emulators");
    return YK_FAIL(YK_ERROR_DEVICE, list.platform_count == 0
                                        ? "no OpenCL platform is installed"
                                        : "no OpenCL platform shows a device; PoCL needs a "
                                          "POCL_CACHE_DIR that it can write");
}

yk_status yk_opencl_check_drivers(void)
{
    return list_devices().status == YK_OK
               ? YK_OK
               : YK_FAIL(YK_ERROR_DEVICE,
                         "an OpenCL driver is broken, and StarPU cannot start beside it: %s; set "
                         "OCL_ICD_VENDORS to a folder without that driver's .icd file",
                         yk_error_message());
}

yk_status yk_opencl_find_id(const yk_device *device, cl_device_id *id)
{
    const listing list = list_devices();
    if (device->ordinal >= list.count)
        return YK_FAIL(YK_ERROR_DEVICE, "its platform no longer shows it");
    *id = list.ids[device->ordinal];
    return YK_OK;
}
