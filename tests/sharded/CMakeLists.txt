# A program of its own, which mpirun starts.
file(GLOB sharded_tests CONFIGURE_DEPENDS *.cpp)
add_executable(ndops_sharded_tests ${sharded_tests})
target_include_directories(ndops_sharded_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(ndops_sharded_tests PRIVATE -O0 -Wno-missing-field-initializers)
target_link_libraries(ndops_sharded_tests PRIVATE ndops_sharded Catch2::Catch2WithMain)
target_link_directories(ndops_sharded_tests PRIVATE ${NDOPS_TEST_LIBRARY_DIR})
add_dependencies(ndops_sharded_tests example_sharded)
add_test(NAME ndops_sharded COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE_DIR:ndops_sharded_tests> ${MPIEXEC_EXECUTABLE})
