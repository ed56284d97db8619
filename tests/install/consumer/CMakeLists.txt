# Someone else's project. It enables only C++, and gets ndops from an installation or, given NDOPS_URL, from git.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(NDOPS_URL)
  include(FetchContent)
  FetchContent_Declare(ndops GIT_REPOSITORY ${NDOPS_URL} GIT_TAG main)
  FetchContent_MakeAvailable(ndops)
else()
  find_package(ndops 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE ndops::ndops)
