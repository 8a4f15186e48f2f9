// Device memory, pinned memory and copies.
#include "machine.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

using stand_in::Guard;
using stand_in::mutex;
using stand_in::require;

namespace
{

constexpr int pinned = -1, pageable = -2;

// A device pointer is a host pointer with this bit set, so the host faults on it.
constexpr uintptr_t device_bit = uintptr_t{1} << 62;

struct Block {
    size_t bytes;
    int owner; // a device, or `pinned`
};

std::map<uintptr_t, Block> blocks;
bool peers[stand_in::device_count][stand_in::device_count];

uintptr_t number(const void *pointer)
{
    return reinterpret_cast<uintptr_t>(pointer);
}

char *plain(const void *pointer)
{
    return reinterpret_cast<char *>(number(pointer) & ~device_bit); // NOLINT(performance-*)
}

int owner_of(const void *pointer, size_t bytes)
{
    auto after = blocks.upper_bound(number(pointer));
    if (after == blocks.begin() ||
        number(pointer) >= std::prev(after)->first + std::prev(after)->second.bytes) {
        require((number(pointer) & device_bit) == 0, "a device pointer is in no allocation");
        return pageable;
    }
    const auto &[start, block] = *std::prev(after);
    require(number(pointer) + bytes <= start + block.bytes, "a copy passes an allocation's end");
    return block.owner;
}

void drain_all()
{
    for (int device = 0; device < stand_in::device_count; device++)
        stand_in::drain_device(device);
}

cudaError_t forget(void *pointer, const char *call)
{
    const Guard guard(mutex);
    stand_in::counts.blocking_calls++;
    drain_all();
    if (const auto found = blocks.find(number(pointer));
        found != blocks.end() && found->second.owner >= 0)
        stand_in::take_memory(found->second.owner, -int64_t(found->second.bytes));
    require(pointer == nullptr || blocks.erase(number(pointer)) == 1, "that was never allocated");
    return stand_in::refusal(call);
}

} // namespace

void *stand_in::reach(const void *pointer, int device)
{
    const int owner = pointer != nullptr ? owner_of(pointer, 1) : pinned;
    require(owner == device || owner == pinned || (owner >= 0 && peers[device][owner]),
            "a kernel was given memory that its device cannot reach");
    counts.downloads += pointer != nullptr && owner == pinned ? 1 : 0;
    return plain(pointer);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaDeviceCanAccessPeer(int *possible, int device, int other)
{
    MAY_BE_REFUSED(cudaError_t);
    *possible = device != other ? 1 : 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int other, unsigned /*flags*/)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    RETURN_ON_ERROR(cudaError_t, stand_in::make_context(other));
    return std::exchange(peers[stand_in::current_device()][other], true)
               ? cudaErrorPeerAccessAlreadyEnabled
               : cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    MAY_BE_REFUSED(cudaError_t);
    *free_bytes = stand_in::capacity_of(stand_in::current_device());
    *total_bytes = size_t{2} << 30;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t bytes)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    stand_in::counts.blocking_calls++;
    size_t in_all = bytes;
    for (const auto &[start, block] : blocks)
        in_all += block.owner == stand_in::current_device() ? block.bytes : 0;
    if (!stand_in::has_room(in_all) ||
        !stand_in::take_memory(stand_in::current_device(), int64_t(bytes)))
        return cudaErrorMemoryAllocation;
    const uintptr_t address = number(std::memset(std::malloc(bytes), 0xa5, bytes)) | device_bit;
    blocks[address] = {bytes, stand_in::current_device()};
    *pointer = reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned /*flags*/)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    stand_in::counts.blocking_calls++;
    stand_in::current_device();
    require(owner_of(pointer, 1) == pageable, "memory was pinned twice, or freed while pinned");
    blocks[number(pointer)] = {bytes, pinned};
    return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    const cudaError_t error = cudaHostRegister(*pointer = std::malloc(bytes), bytes, flags);
    if (error != cudaSuccess)
        std::free(std::exchange(*pointer, nullptr));
    return error;
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return forget(pointer, __func__);
}

cudaError_t cudaFree(void *pointer)
{
    const cudaError_t error = pointer != nullptr ? forget(pointer, __func__) : cudaSuccess;
    std::free(plain(pointer));
    return error;
}

cudaError_t cudaFreeHost(void *pointer)
{
    return cudaFree(pointer);
}

cudaError_t cudaMemset(void *pointer, int value, size_t bytes)
{
    std::memset(plain(pointer), value, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    require(width <= to_pitch && width <= from_pitch, "a row is longer than its pitch");
    const int target = owner_of(to, (height - 1) * to_pitch + width);
    const int source = owner_of(from, (height - 1) * from_pitch + width);
    const bool to_device = target >= 0, from_device = source >= 0;
    if (stream == nullptr || target == pageable || source == pageable)
        stand_in::counts.blocking_calls++;
    stand_in::counts.downloads += from_device && !to_device ? 1 : 0;
    require(kind == cudaMemcpyDefault || kind == (from_device ? 2 : 0) + (to_device ? 1 : 0),
            "a copy's kind does not match its pointers");
    const auto copy = [=] {
        for (size_t row = 0; row < height; row++)
            std::memcpy(plain(to) + row * to_pitch, plain(from) + row * from_pitch, width);
        if (stream != nullptr)
            stand_in::note_copy(stream);
    };
    if (stream != nullptr)
        stream->work.emplace_back(copy);
    else
        copy();
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind)
{
    return cudaMemcpyAsync(to, from, bytes, kind, nullptr);
}

cudaError_t cudaMemcpyPeer(void *to, int /*device*/, const void *from, int /*other*/, size_t bytes)
{
    return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
