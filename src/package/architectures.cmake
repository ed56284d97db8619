# Chooses the GPU architectures when the user names none.

execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE local ERROR_QUIET)
string(REGEX MATCHALL "[0-9]+\\.[0-9]" local "${local}")
string(REPLACE "." "" local "${local}")
list(FILTER local EXCLUDE REGEX "^([1-6].|7[0-4])$")  # CUDA 13 starts at sm_75
list(REMOVE_DUPLICATES local)
if(NOT local)
  set(local 90)
endif()

set(CMAKE_CUDA_ARCHITECTURES ${local})
if(NOT NDOPS_ONE_GPU)
  # The driver compiles the oldest architecture's PTX for whichever GPU has no code of its own.
  list(TRANSFORM CMAKE_CUDA_ARCHITECTURES APPEND -real)
  list(APPEND CMAKE_CUDA_ARCHITECTURES 75-virtual)
endif()
