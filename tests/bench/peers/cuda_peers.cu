#include "peers/cuda_kernels.cuh"
#include "peers/cuda_peers.hpp"
#include "problems.hpp"

#include <stdexcept>
#include <string>

namespace bench
{
namespace
{

void check(cudaError_t error, const char *call)
{
    if (error != cudaSuccess)
        throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(error));
}

#define CUDA(function, ...) check(function(__VA_ARGS__), #function)

unsigned parts(int count, unsigned length)
{
    return (unsigned(count) + length - 1) / length;
}

// It owns a stream, and what it has allocated.
class OnGpu : public Workload
{
  public:
    ~OnGpu() override
    {
        for (void *buffer : buffers_)
            cudaFree(buffer);
        cudaStreamDestroy(stream);
    }

    void run(int passes) final
    {
        for (int pass = 0; pass < passes; pass++)
            enqueue_pass();
        CUDA(cudaGetLastError);
        CUDA(cudaStreamSynchronize, stream);
    }

    Result result() override
    {
        return {};
    }

  protected:
    OnGpu()
    {
        CUDA(cudaSetDevice, 0);
        CUDA(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
    }

    virtual void enqueue_pass() = 0;

    template <class T, class Input> T *upload(int64_t count, Input input)
    {
        std::vector<T> values(count);
        for (int64_t index = 0; index < count; index++)
            values[index] = input(index);
        CUDA(cudaMalloc, &buffers_.emplace_back(), count * sizeof(T));
        copy(buffers_.back(), values.data(), count * sizeof(T));
        CUDA(cudaStreamSynchronize, stream);
        return static_cast<T *>(buffers_.back());
    }

    template <class T> std::vector<double> download(const T *buffer, int64_t count)
    {
        std::vector<T> values(count);
        copy(values.data(), buffer, count * sizeof(T));
        CUDA(cudaStreamSynchronize, stream);
        return {values.begin(), values.end()};
    }

    void copy(void *to, const void *from, size_t bytes)
    {
        CUDA(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault, stream);
    }

    cudaStream_t stream = nullptr;

  private:
    std::vector<void *> buffers_;
};

class Jacobi : public OnGpu
{
  public:
    Jacobi(int side, Block block) : side_(side), block_(block.width, block.height)
    {
    }

    Result result() override
    {
        return outputs(download(now_, points_));
    }

  private:
    void enqueue_pass() override
    {
        const dim3 blocks(parts(side_ - 2, block_.x), parts(side_ - 2, block_.y));
        peer::jacobi<<<blocks, block_, 0, stream>>>(side_, side_, now_, next_);
        std::swap(now_, next_);
    }

    int side_;
    dim3 block_;
    int64_t points_ = int64_t{side_} * side_;
    double *now_ = upload<double>(points_, jacobi::initial);
    double *next_ = upload<double>(points_, jacobi::initial);
};

class Himeno : public OnGpu
{
  public:
    Himeno(int side, Block block) : side_(side), block_(block.width, block.height)
    {
    }

    Result result() override
    {
        return outputs(download(gosa_, 1), download(now_, points_));
    }

  private:
    void enqueue_pass() override
    {
        const dim3 blocks(parts(2 * side_, block_.x), parts(side_ - 2, block_.y),
                          parts(side_ - 2, peer::march_planes));
        copy(gosa_, gosa_ + 1, sizeof *gosa_);
        peer::himeno<<<blocks, block_, 0, stream>>>(side_, himeno::omega, fields_, now_, next_,
                                                    gosa_);
        std::swap(now_, next_);
    }

    int side_;
    dim3 block_;
    int64_t points_ = int64_t{2} * side_ * side_ * side_;
    float *fields_ = upload<float>(himeno::coefficient_count * points_, [this](int64_t index) {
        return himeno::coefficients[index / points_];
    });
    float *now_ = upload<float>(points_, himeno::pressure(side_));
    float *next_ = upload<float>(points_, himeno::pressure(side_));
    double *gosa_ = upload<double>(2, constant(0.0)); // and a zero
};

class Copy : public OnGpu
{
  public:
    explicit Copy(int64_t bytes) : bytes_(bytes)
    {
    }

  private:
    void enqueue_pass() override
    {
        copy(both_ + bytes_, both_, bytes_);
    }

    int64_t bytes_;
    char *both_ = upload<char>(2 * bytes_, [](int64_t index) { return char(index); });
};

class RoundTrip : public OnGpu
{
  public:
    explicit RoundTrip(int64_t bytes) : bytes_(bytes)
    {
        CUDA(cudaHostAlloc, &host_, bytes, cudaHostAllocDefault);
    }

    ~RoundTrip() override
    {
        cudaFreeHost(host_);
    }

  private:
    void enqueue_pass() override
    {
        copy(device_, host_, bytes_);
        copy(host_, device_, bytes_);
    }

    int64_t bytes_;
    void *host_ = nullptr;
    char *device_ = upload<char>(bytes_, constant('\0'));
};

} // namespace

std::unique_ptr<Workload> jacobi_in_cuda(int side, Block block)
{
    return std::make_unique<Jacobi>(side, block);
}

std::unique_ptr<Workload> himeno_in_cuda(int side, Block block)
{
    return std::make_unique<Himeno>(side, block);
}

std::unique_ptr<Workload> copy_in_cuda(int64_t bytes)
{
    return std::make_unique<Copy>(bytes);
}

std::unique_ptr<Workload> round_trip_in_cuda(int64_t bytes)
{
    return std::make_unique<RoundTrip>(bytes);
}

} // namespace bench
