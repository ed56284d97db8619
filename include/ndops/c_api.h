/* The C API, for C99 and for other languages' foreign-function interfaces.
 *
 * A function that can fail returns a status, and then leaves its results as they were. No exception crosses it.
 * A null context means the current one: see docs/memory.md. Free each array and context that you are given. */
#pragma once

#include <ndops/api.h>
#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-use-using, performance-enum-size, readability-identifier-naming): this is C */
#ifdef __cplusplus
extern "C" {
#endif

typedef struct ndops_array ndops_array;
typedef struct ndops_context ndops_context;
struct DLManagedTensorVersioned;

/* One for each of the C++ API's exceptions. A CaptureError is a device error. */
typedef enum ndops_status {
  NDOPS_OK,
  NDOPS_ARGUMENT_ERROR,
  NDOPS_DTYPE_ERROR,
  NDOPS_SHAPE_ERROR,
  NDOPS_AXIS_ERROR,
  NDOPS_INDEX_ERROR,
  NDOPS_ACCESS_ERROR,
  NDOPS_DEVICE_ERROR,
  NDOPS_FILE_ERROR,
  NDOPS_OUT_OF_MEMORY_ERROR,
  NDOPS_OTHER_ERROR
} ndops_status;

/* The message of this thread's last failure, good until its next one. */
NDOPS_API const char* ndops_last_error(void);
/* The library's version, as MAJOR.MINOR.PATCH. */
NDOPS_API const char* ndops_version(void);

/* `device` is "cpu", "cuda" or "cuda:N". */
NDOPS_API ndops_status ndops_context_create(const char* device, ndops_context** context);
/* The same device on a cudaStream_t of yours, which must outlive the result. */
NDOPS_API ndops_status ndops_context_with_stream(const ndops_context* base, void* stream, ndops_context** context);
/* The context's cudaStream_t, or NULL on the CPU. */
NDOPS_API ndops_status ndops_context_stream(const ndops_context* context, void** stream);
/* Waits for everything queued on the context. */
NDOPS_API ndops_status ndops_context_synchronize(const ndops_context* context);
/* Frees a context. NULL is allowed. */
NDOPS_API void ndops_context_free(ndops_context* context);

/* A copy of the elements at `values`, on the host and in C order. If that is null they are not set.
 * `dtype` is a name, such as "float32". */
NDOPS_API ndops_status ndops_array_create(const char* dtype, int rank, const int64_t* shape, const void* values,
                                          ndops_array** array);
/* An array over your memory on `context`'s device, without a copy. `strides` count elements; null means C order.
 * Unless the call fails, `deleter(owner)` is called once the array, its views and their work are done. It may be null.
 */
NDOPS_API ndops_status ndops_array_wrap(const char* dtype, int rank, const int64_t* shape, const int64_t* strides,
                                        void* data, const ndops_context* context, void (*deleter)(void*), void* owner,
                                        ndops_array** array);
/* Plain numbers, for inputs. As in C++ they take the dtype of the arrays beside them, where an array of rank 0 would
 * widen those. To every other function they are arrays of rank 0. */
NDOPS_API ndops_status ndops_number_from_int64(int64_t value, ndops_array** number);
/* The same for a float. */
NDOPS_API ndops_status ndops_number_from_double(double value, ndops_array** number);
/* Copies the elements to the host, in C order. `bytes` must be their size. */
NDOPS_API ndops_status ndops_array_read(const ndops_array* array, void* values, size_t bytes);
/* Frees a handle. NULL is allowed. */
NDOPS_API void ndops_array_free(ndops_array* array);

/* The pointers are good while the array lives. For a null array these give null or -1. */
NDOPS_API const char* ndops_array_dtype(const ndops_array* array);
/* The number of axes. */
NDOPS_API int ndops_array_rank(const ndops_array* array);
/* The extent of each axis, for as long as the handle lives. */
NDOPS_API const int64_t* ndops_array_shape(const ndops_array* array);
/* The stride of each axis in elements, for as long as the handle lives. */
NDOPS_API const int64_t* ndops_array_strides(const ndops_array* array);
/* The number of elements. */
NDOPS_API int64_t ndops_array_size(const ndops_array* array);

/* As in <ndops/dlpack.hpp>. The tensor is taken over even if importing it fails, and a null context is the shared one
 * of its device. */
NDOPS_API ndops_status ndops_array_from_dlpack(struct DLManagedTensorVersioned* tensor, const ndops_context* context,
                                               ndops_array** array);
/* Shares the elements on the context's device, with no copy. The receiver calls the tensor's deleter. */
NDOPS_API ndops_status ndops_array_to_dlpack(const ndops_array* array, const ndops_context* context, int read_only,
                                             struct DLManagedTensorVersioned** tensor);

/* Runs an op. A null input leaves an optional one out.
 * Each attribute is text, as on the command line: "k=5", "axes=0,2". `outputs` has a place for each of the
 * op's outputs. If those are all null they receive new arrays; if none is, the op writes to those arrays. */
NDOPS_API ndops_status ndops_execute(const char* op, ndops_array* const* inputs, size_t input_count,
                                     const char* const* attributes, size_t attribute_count, ndops_array** outputs,
                                     size_t output_count, const ndops_context* context);

/* JSON, good until this thread next calls either: a list of the ops' names, and an object that describes one. */
NDOPS_API ndops_status ndops_list_ops(const char** json);
/* One op's inputs, options and outputs, as JSON. */
NDOPS_API ndops_status ndops_describe(const char* op, const char** json);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using, performance-enum-size, readability-identifier-naming) */
