# Finds the libraries that ndops is built with. None of them shows in its headers.

# Uses an installed package if it is new enough, else fetches the archive of a release, whose checksum pins its every byte.
# What is fetched is linked statically.
macro(ndops_require package version archive checksum)
  block(SCOPE_FOR VARIABLES POLICIES)
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
    set(BUILD_SHARED_LIBS OFF)
    foreach(extra IN ITEMS HWY_ENABLE_EXAMPLES HWY_ENABLE_INSTALL HWY_ENABLE_TESTS BUILD_EXAMPLES BUILD_MOCK FMT_INSTALL)
      set(${extra} OFF)
    endforeach()
    FetchContent_Declare(${package} URL https://github.com/${archive}.tar.gz URL_HASH SHA256=${checksum} SYSTEM
                         FIND_PACKAGE_ARGS ${version} CONFIG)
    FetchContent_MakeAvailable(${package})
  endblock()
endmacro()

ndops_require(fmt 11 fmtlib/fmt/archive/12.2.0
              8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0)
ndops_require(nlohmann_json 3.11 nlohmann/json/archive/v3.12.0
              4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187)
ndops_require(hwy 1.4 google/highway/archive/refs/tags/1.4.0
              e72241ac9524bb653ae52ced768b508045d4438726a303f10181a38f764a453c)
ndops_require(miniz 3.1 richgel999/miniz/archive/refs/tags/3.1.1
              8bb29c7bd6f22356e5583e794bed4a0b3e6dfcbcadb49974fc9270ccca1e5557)
if(NDOPS_CLI OR NDOPS_TESTS)
  ndops_require(CLI11 2.1 CLIUtils/CLI11/archive/v2.7.2
                46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da)
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)

# It is loaded at first use, and never linked.
find_library(NDOPS_OPENBLAS NAMES libopenblas.so.0 openblas DOC "The OpenBLAS behind the CPU's matmul")
if(NDOPS_OPENBLAS)
  set(openblas_file ${NDOPS_OPENBLAS})
else()
  message(WARNING "There is no OpenBLAS, so the CPU's matmul will throw until one is installed")
  set(openblas_file libopenblas.so)
endif()

# Every release of DLPack tells CMake that it is 0.6, so its header is asked.
function(ndops_is_dlpack_1 result folder)
  file(STRINGS ${folder}/dlpack/dlpack.h version REGEX "define DLPACK_MAJOR_VERSION 1")
  if(NOT version)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_path(NDOPS_DLPACK_DIR dlpack/dlpack.h VALIDATOR ndops_is_dlpack_1)
if(NOT NDOPS_DLPACK_DIR)
  FetchContent_Declare(dlpack URL https://github.com/dmlc/dlpack/archive/v1.3.tar.gz SOURCE_SUBDIR include
                       URL_HASH SHA256=f3d567f885f6c142183afc91a58873b31d0e0b36faa2e45c232b98c74596404f)
  FetchContent_MakeAvailable(dlpack)
  set(NDOPS_DLPACK_DIR ${dlpack_SOURCE_DIR}/include)
endif()
add_library(ndops_dlpack INTERFACE IMPORTED)
target_include_directories(ndops_dlpack INTERFACE ${NDOPS_DLPACK_DIR})

find_path(NDOPS_POCKETFFT_DIR pocketfft_hdronly.h DOC "The folder of pocketfft's header")
if(NOT NDOPS_POCKETFFT_DIR)
  set(pocketfft_folder ${PROJECT_BINARY_DIR}/pocketfft)
  include(${CMAKE_CURRENT_LIST_DIR}/pocketfft.cmake)
  set(NDOPS_POCKETFFT_DIR ${pocketfft_folder} CACHE PATH "The folder of pocketfft's header" FORCE)
endif()
add_library(ndops_pocketfft INTERFACE IMPORTED)
target_include_directories(ndops_pocketfft INTERFACE ${NDOPS_POCKETFFT_DIR})

# fmt's own target would define FMT_HEADER_ONLY, and so have every file parse the implementation.
add_library(ndops_fmt INTERFACE IMPORTED)
target_include_directories(ndops_fmt INTERFACE $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)

set(header_libraries ndops_fmt ndops_dlpack ndops_pocketfft nlohmann_json::nlohmann_json)
set(linked_libraries "")
foreach(library IN ITEMS hwy::hwy_contrib hwy::hwy miniz::miniz)
  if(NOT TARGET ${library})  # a fetched one may lack the prefix
    string(REGEX REPLACE ".*::" "" library ${library})
  endif()
  list(APPEND linked_libraries ${library})
endforeach()
