/* Uses the C API from C. It prints each check that fails. */
#include <ndops/c_api.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static void check(int holds, const char* what) {
  if (!holds) printf("%s [%s]\n", what, ndops_last_error());
  failures += !holds;
}
#define CHECK(condition) check(condition, #condition)

static int said(const char* words) { return strstr(ndops_last_error(), words) != NULL; }
static void count_call(void* counter) { ++*(int*)counter; }

static const int64_t kShape[] = {2, 3};
static const float kValues[] = {3, 1, 2, 9, 7, 8};

static void runs_ops(ndops_array* x, const ndops_context* context) {
  const char* attributes[] = {"k=2", "largest=false"};
  ndops_array* results[2] = {NULL, NULL};
  int64_t indices[4] = {0};
  CHECK(ndops_execute("top_k", &x, 1, attributes, 2, results, 2, context) == NDOPS_OK);
  CHECK(strcmp(ndops_array_dtype(results[1]), "int64") == 0);
  CHECK(ndops_array_rank(results[1]) == 2 && ndops_array_size(results[1]) == 4);
  CHECK(ndops_array_shape(results[1])[1] == 2 && ndops_array_strides(results[1])[0] == 2);
  CHECK(ndops_array_read(results[1], indices, sizeof indices) == NDOPS_OK);
  CHECK(indices[0] == 1 && indices[1] == 2 && indices[2] == 1 && indices[3] == 2);
  CHECK(ndops_array_read(results[1], indices, 8) == NDOPS_ARGUMENT_ERROR && said("must be 32"));
  CHECK(ndops_context_synchronize(context) == NDOPS_OK);
  ndops_array_free(results[0]);
  ndops_array_free(results[1]);
}

static void wraps_memory(ndops_array* x, const ndops_context* cpu) {
  const int64_t strides[] = {1, 2};
  float memory[6] = {0};
  int deletions = 0;
  ndops_array* out = NULL;
  CHECK(ndops_array_wrap("float", 2, kShape, strides, memory, cpu, count_call, &deletions, &out) == NDOPS_DTYPE_ERROR);
  CHECK(ndops_array_wrap("float32", 2, kShape, strides, memory, cpu, count_call, &deletions, &out) == NDOPS_OK);
  CHECK(ndops_execute("sort", &x, 1, NULL, 0, &out, 1, NULL) == NDOPS_OK);
  CHECK(memory[0] == 1 && memory[1] == 7 && memory[5] == 9 && deletions == 0);
  ndops_array_free(out);
  CHECK(deletions == 1);
}

static void copies_complex_numbers_from_any_float(void) {
  const int64_t length = 2;
  for (int first = 0; first < 2; ++first) {
    float parts[6] = {0};
    ndops_array *z = NULL, *flipped = NULL;
    CHECK(ndops_array_create("complex64", 1, &length, kValues + first, &z) == NDOPS_OK);
    CHECK(ndops_execute("flip", &z, 1, NULL, 0, &flipped, 1, NULL) == NDOPS_OK);
    CHECK(ndops_array_read(flipped, parts + first, 4 * sizeof(float)) == NDOPS_OK);
    for (int i = 0; i < 4; ++i) CHECK(parts[first + i] == kValues[first + (i + 2) % 4]);
    ndops_array_free(z);
    ndops_array_free(flipped);
  }
}

static void reports_errors(ndops_array* x, const ndops_context* cpu) {
  const char *axis = "axis=5", *bare = "axis", *k = "k=1";
  const int64_t huge[] = {(int64_t)1 << 40, (int64_t)1 << 40};
  ndops_array *out = NULL, *absent = NULL;
  ndops_context* context = NULL;
  CHECK(ndops_execute("srot", &x, 1, NULL, 0, &out, 1, cpu) == NDOPS_ARGUMENT_ERROR && said("did you mean 'sort'"));
  CHECK(ndops_execute("sort", &x, 1, &axis, 1, &out, 1, cpu) == NDOPS_AXIS_ERROR);
  CHECK(ndops_execute("sort", &x, 1, &bare, 1, &out, 1, cpu) == NDOPS_ARGUMENT_ERROR && said("name=value"));
  CHECK(ndops_execute("sort", &absent, 1, NULL, 0, &out, 1, cpu) == NDOPS_ARGUMENT_ERROR && said("'x' is required"));
  CHECK(ndops_execute(NULL, &x, 1, NULL, 0, &out, 1, cpu) == NDOPS_ARGUMENT_ERROR && said("'op'"));
  CHECK(ndops_execute("top_k", &x, 1, &k, 1, &out, 1, cpu) == NDOPS_ARGUMENT_ERROR && said("must be 2, got 1"));
  CHECK(ndops_array_create("int8", 2, huge, NULL, &out) == NDOPS_SHAPE_ERROR);
  CHECK(ndops_array_create("int8", -1, kShape, NULL, &out) == NDOPS_SHAPE_ERROR);
  CHECK(ndops_array_create("int8", 2, kShape, NULL, NULL) == NDOPS_ARGUMENT_ERROR);
  CHECK(ndops_context_create("cuda:99", &context) == NDOPS_DEVICE_ERROR);
  CHECK(ndops_context_with_stream(cpu, NULL, &context) == NDOPS_ARGUMENT_ERROR);
  CHECK(out == NULL && context == NULL && ndops_array_rank(NULL) == -1);
}

static void describes_ops(void) {
  const char* json = "";
  CHECK(ndops_list_ops(&json) == NDOPS_OK && strstr(json, "\"cumsum\",") != NULL);
  CHECK(ndops_describe("top_k", &json) == NDOPS_OK && strstr(json, "\"outputs\":[\"values\",\"indices\"]") != NULL);
  CHECK(ndops_describe("nothing", &json) == NDOPS_ARGUMENT_ERROR);
  CHECK(strchr(ndops_version(), '.') != NULL);
}

int main(void) {
  ndops_context* cpu = NULL;
  ndops_array* x = NULL;
  CHECK(ndops_context_create("cpu", &cpu) == NDOPS_OK);
  CHECK(ndops_array_create("float32", 2, kShape, kValues, &x) == NDOPS_OK);
  runs_ops(x, cpu);
  runs_ops(x, NULL);
  wraps_memory(x, cpu);
  copies_complex_numbers_from_any_float();
  reports_errors(x, cpu);
  describes_ops();
  ndops_array_free(x);
  ndops_context_free(cpu);
  return failures != 0;
}
