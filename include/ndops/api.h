#pragma once

/* Marks what the shared library exports. Everything else in it is hidden. */
#ifdef __cplusplus
#define NDOPS_API [[gnu::visibility("default")]]
#else
#define NDOPS_API __attribute__((visibility("default")))
#endif
