// The devices that a process is shown, and their memory as a node's processes share it.
#include "machine.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace
{

constexpr int instances = 8;
constexpr int64_t own_bytes = int64_t{2} << 30, shared_bytes = 128 << 20;

// GPU g is on bus g + 1. Instance 0 is the whole GPU, and the others are MIG's.
struct Device {
    int gpu, instance;
};

const char *node_file()
{
    return std::getenv("STAND_IN_NODE");
}

// An entry is a GPU's number, or "MIG-GPU/INSTANCE". As in CUDA, one that is not valid ends the
// list.
std::vector<Device> list_visible()
{
    const char *chosen = node_file() != nullptr ? std::getenv("CUDA_VISIBLE_DEVICES") : nullptr;
    std::istringstream entries(chosen != nullptr ? chosen : "0,1,2,3");
    std::vector<Device> devices;
    for (std::string entry; std::getline(entries, entry, ',');) {
        const bool is_instance = entry.size() == 7 && entry.rfind("MIG-", 0) == 0;
        const Device device =
            is_instance ? Device{entry[4] - '0', entry[6] - '0'} : Device{entry[0] - '0', 0};
        if (device.gpu < 0 || device.gpu >= stand_in::device_count || device.instance < 0 ||
            device.instance >= instances || devices.size() == stand_in::device_count)
            break;
        devices.push_back(device);
    }
    return devices;
}

// It outlives exit handlers.
const std::vector<Device> &visible()
{
    static const auto *const devices = new std::vector<Device>(list_visible());
    return *devices;
}

Device shown(int ordinal)
{
    stand_in::require(size_t(ordinal) < visible().size(), "that device is not visible");
    return visible()[ordinal];
}

std::atomic<int64_t> *map_node()
{
    const size_t bytes = sizeof(int64_t) * stand_in::device_count * instances;
    const int file = open(node_file(), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
    stand_in::require(file >= 0 && ftruncate(file, bytes) == 0, "STAND_IN_NODE cannot be written");
    void *counts = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return static_cast<std::atomic<int64_t> *>(counts);
}

std::atomic<int64_t> &bytes_taken(int ordinal)
{
    static std::atomic<int64_t> *const counts = map_node();
    return counts[shown(ordinal).gpu * instances + shown(ordinal).instance];
}

CUuuid uuid_of(Device device)
{
    return {{'G', char(device.gpu), char(device.instance)}};
}

} // namespace

bool stand_in::take_memory(int device, int64_t bytes)
{
    if (node_file() == nullptr || (bytes_taken(device) += bytes) <= shared_bytes || bytes < 0)
        return true;
    bytes_taken(device) -= bytes;
    std::fputs("stand-in: a GPU is out of memory\n", stderr);
    return false;
}

size_t stand_in::free_memory(int device)
{
    return node_file() != nullptr ? shared_bytes - bytes_taken(device) : own_bytes;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = int(visible().size());
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    MAY_BE_REFUSED(cudaError_t);
    *properties = {};
    std::snprintf(properties->name, sizeof properties->name, "stand-in");
    properties->totalGlobalMem = own_bytes;
    properties->memPitch = INT32_MAX;
    properties->major = 8;
    properties->multiProcessorCount = 2;
    properties->maxThreadsPerBlock = 1024;
    properties->unifiedAddressing = properties->concurrentKernels = 1;
    properties->pciBusID = 1 + shown(device).gpu;
    // CUDA does not promise an instance's own here.
    properties->uuid = uuid_of({shown(device).gpu, 0});
    return cudaSuccess;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    *uuid = uuid_of(shown(device));
    return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
