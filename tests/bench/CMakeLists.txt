add_executable(ndops_bench main.cpp check.cpp cublas_peer.cpp latency.cpp workload.cpp cub_peer.cu kernels.cu)
target_include_directories(ndops_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(ndops_bench PRIVATE ndops CLI11::CLI11 CUDA::cudart_static CUDA::cublas)
