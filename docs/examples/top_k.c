/* The C API. */
#include <ndops/c_api.h>
#include <stdio.h>

int main(void) {
  const float scores[] = {3, 9, 1, 7};
  const int64_t shape[] = {4};
  const char* attributes[] = {"k=2"};
  ndops_array *x = NULL, *results[2] = {NULL, NULL};
  float best[2];
  const int failed = ndops_array_create("float32", 1, shape, scores, &x) ||
                     ndops_execute("top_k", &x, 1, attributes, 1, results, 2, NULL) ||
                     ndops_array_read(results[0], best, sizeof best);
  if (failed) puts(ndops_last_error());
  else printf("best: %g and %g\n", best[0], best[1]);
  ndops_array_free(x);
  ndops_array_free(results[0]);
  ndops_array_free(results[1]);
  return failed;
}
