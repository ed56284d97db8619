# cuDNN is loaded at first use, but its header is not part of the CUDA Toolkit, and may be missing.
function(ndops_is_cudnn_9 result folder)
  file(STRINGS ${folder}/cudnn_version.h version REGEX "define CUDNN_M(AJOR 9|INOR [1-9][0-9])$")
  list(LENGTH version matches)
  if(NOT matches EQUAL 2)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_path(NDOPS_CUDNN_DIR cudnn_version.h HINTS ${CUDAToolkit_INCLUDE_DIRS} VALIDATOR ndops_is_cudnn_9
          DOC "The folder of the headers of cuDNN 9.10 or later")

if(NDOPS_CUDNN_DIR)
  set_source_files_properties(ops/attention/cuda/attention.cu ops/image/convolve.cpp PROPERTIES COMPILE_DEFINITIONS NDOPS_WITH_CUDNN)
  set_source_files_properties(ops/attention/cuda/cudnn.cpp ops/image/cuda/cudnn.cpp ops/vendor/cuda/cudnn.cpp
                              PROPERTIES INCLUDE_DIRECTORIES ${NDOPS_CUDNN_DIR})
else()
  message(WARNING "There is no header of cuDNN 9.10 or later, so the GPU's conv2d and 16-bit attention will be slower")
  list(FILTER sources EXCLUDE REGEX "/cudnn\\.cpp$|/image/cuda/direct\\.cu$")
endif()
