# A project of its own: cmake -B build -DCMAKE_PREFIX_PATH=WHERE_NDOPS_IS_INSTALLED
cmake_minimum_required(VERSION 3.25)
project(custom_op CXX)
if(NOT TARGET ndops::ndops)
  find_package(ndops REQUIRED)
endif()

option(NDOPS_CUDA "Give the op a CUDA helper" OFF)
if(NDOPS_CUDA)
  enable_language(CUDA)
endif()

add_executable(example_blend blend.cpp)
target_link_libraries(example_blend PRIVATE ndops::ndops)

add_executable(example_custom_op main.cpp)
target_link_libraries(example_custom_op PRIVATE ndops::ndops)
if(NDOPS_CUDA)
  set_target_properties(example_custom_op PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static)
  target_sources(example_custom_op PRIVATE difference.cu)
  target_compile_definitions(example_custom_op PRIVATE WITH_CUDA)
endif()
