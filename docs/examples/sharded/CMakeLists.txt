cmake_minimum_required(VERSION 3.25)
project(example_sharded CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(ndops REQUIRED COMPONENTS sharded)
endif()

add_executable(example_sharded main.cpp)
target_link_libraries(example_sharded PRIVATE ndops::sharded)
