// The functions of cuBLAS that the codelets call, by their definitions. Matrices are by columns.
#include "machine.hpp"

#include <cublas_v2.h>

#include <algorithm>

using stand_in::require;

struct cublasContext {
    int device;
    cudaStream_t stream;
};

namespace
{

template <class T> struct Matrix {
    T *first;
    int64_t pitch;
    bool is_transposed;

    T &operator()(int64_t row, int64_t column) const
    {
        return is_transposed ? first[row * pitch + column] : first[column * pitch + row];
    }
};

// The extents are those after the operation.
template <class T>
Matrix<T> matrix_of(cublasHandle_t handle, T *first, int64_t pitch, cublasOperation_t operation,
                    int64_t rows, int64_t columns)
{
    const bool is_transposed = operation != CUBLAS_OP_N;
    if (is_transposed)
        std::swap(rows, columns);
    require(pitch >= std::max<int64_t>(rows, 1), "a matrix's columns are longer than its pitch");
    if (rows == 0 || columns == 0)
        return {};
    stand_in::reach(first + (columns - 1) * pitch + rows - 1, handle->device);
    return {static_cast<T *>(stand_in::reach(first, handle->device)), pitch, is_transposed};
}

struct Extents {
    int64_t rows, columns, depth;
    bool is_lower_only;
};

template <class T>
cublasStatus_t multiply(cublasHandle_t handle, Extents size, T alpha, Matrix<const T> a,
                        Matrix<const T> b, T beta, Matrix<T> c)
{
    require(handle->stream != nullptr && handle->stream->device == handle->device &&
                handle->device == stand_in::current_device(),
            "a cuBLAS handle, its stream and the context are not all one device's");
    if (stand_in::refusal("cuBLAS") != cudaSuccess)
        return CUBLAS_STATUS_EXECUTION_FAILED;
    stand_in::note_launch(handle->stream);
    handle->stream->work.emplace_back([=] {
        for (int64_t j = 0; j < size.columns; j++)
            for (int64_t i = size.is_lower_only ? j : 0; i < size.rows; i++) {
                T sum = 0;
                for (int64_t k = 0; k < size.depth; k++)
                    sum += a(i, k) * b(k, j);
                c(i, j) = alpha * sum + (beta == 0 ? 0 : beta * c(i, j));
            }
    });
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    static cublasContext handles[stand_in::device_count];
    const int device = stand_in::current_device();
    *(*handle = &handles[device]) = {device, nullptr};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

#define GEMM(name, T)                                                                          \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t of_a, cublasOperation_t of_b, \
                        int64_t m, int64_t n, int64_t k, const T *alpha, const T *a,           \
                        int64_t a_pitch, const T *b, int64_t b_pitch, const T *beta, T *c,     \
                        int64_t c_pitch)                                                       \
    {                                                                                          \
        const stand_in::Guard guard(stand_in::mutex);                                          \
        return multiply(handle, {m, n, k, false}, *alpha,                                      \
                        matrix_of(handle, a, a_pitch, of_a, m, k),                             \
                        matrix_of(handle, b, b_pitch, of_b, k, n), *beta,                      \
                        matrix_of(handle, c, c_pitch, CUBLAS_OP_N, m, n));                     \
    }
GEMM(cublasSgemm_64, float)
GEMM(cublasDgemm_64, double)

cublasStatus_t cublasDsyrk_64(cublasHandle_t handle, cublasFillMode_t part, cublasOperation_t of_a,
                              int64_t n, int64_t k, const double *alpha, const double *a,
                              int64_t a_pitch, const double *beta, double *c, int64_t c_pitch)
{
    const stand_in::Guard guard(stand_in::mutex);
    require(part == CUBLAS_FILL_MODE_LOWER && of_a == CUBLAS_OP_N, "that syrk is not imitated");
    return multiply(handle, {n, n, k, true}, *alpha, matrix_of(handle, a, a_pitch, of_a, n, k),
                    matrix_of(handle, a, a_pitch, CUBLAS_OP_T, k, n), *beta,
                    matrix_of(handle, c, c_pitch, CUBLAS_OP_N, n, n));
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
