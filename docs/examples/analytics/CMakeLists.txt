add_executable(example_analytics analytics.cpp)
target_link_libraries(example_analytics PRIVATE ndops::ndops Parquet::parquet_shared)
target_link_directories(example_analytics PRIVATE ${NDOPS_TEST_LIBRARY_DIR})
