add_library(ndops_workloads OBJECT workload.cpp)
target_include_directories(ndops_workloads PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ndops_workloads PUBLIC ndops CLI11::CLI11)

add_executable(ndops_bench_cpu cpu_main.cpp)
target_link_libraries(ndops_bench_cpu PRIVATE ndops_workloads)

add_executable(ndops_bench_models models_main.cpp)
target_include_directories(ndops_bench_models PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(ndops_bench_models PRIVATE ndops)

if(TARGET ndops_sharded)
  add_executable(ndops_bench_sharded sharded_main.cpp)
  target_compile_options(ndops_bench_sharded PRIVATE -O0)
  target_include_directories(ndops_bench_sharded PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(ndops_bench_sharded PRIVATE ndops_sharded)
endif()

if(NDOPS_CUDA)
  add_executable(ndops_bench main.cpp check.cpp cublas_peer.cpp latency.cpp transfers.cpp cub_peer.cu kernels.cu)
  target_link_libraries(ndops_bench PRIVATE ndops_workloads CUDA::cudart_static CUDA::cublas)
endif()
