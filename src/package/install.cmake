# Installs ndops so that it needs nothing of the tree that built it: the libraries that it links go in lib/ndops/.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(private_dir ${CMAKE_INSTALL_LIBDIR}/ndops)
set(private_files "")
foreach(library IN LISTS linked_libraries)
  get_target_property(type ${library} TYPE)
  # The names go in the exported targets, where expressions about these libraries would mean nothing.
  if(type STREQUAL SHARED_LIBRARY)
    get_target_property(configurations ${library} IMPORTED_CONFIGURATIONS)
    list(GET configurations 0 configuration)
    get_target_property(name ${library} IMPORTED_SONAME_${configuration})
  elseif(library_type STREQUAL STATIC)
    string(REGEX REPLACE "^(.*::)?(.+)$" "lib\\2.a" name ${library})
  else()
    continue()
  endif()
  install(FILES $<TARGET_FILE:${library}> DESTINATION ${private_dir} RENAME ${name})
  list(APPEND private_files ${name})
endforeach()

# The loader finds the system's OpenBLAS by itself. Any other goes with ndops, and so does its Fortran runtime.
cmake_path(GET openblas_file PARENT_PATH openblas_dir)
if(NDOPS_OPENBLAS AND NOT openblas_dir IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  foreach(name IN ITEMS libopenblas.so.0 libgfortran.so.5 libquadmath.so.0)
    if(EXISTS ${openblas_dir}/${name})
      file(REAL_PATH ${openblas_dir}/${name} real_file)
      install(FILES ${real_file} DESTINATION ${private_dir} RENAME ${name})
    endif()
  endforeach()
endif()

# A program that links the static library links those too, and the system's that they need.
set(pc_libraries "")
if(library_type STREQUAL STATIC)
  foreach(name IN LISTS private_files)
    target_link_libraries(ndops INTERFACE $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${private_dir}/${name}>)
    string(APPEND pc_libraries " \${libdir}/ndops/${name}")
  endforeach()
  target_link_libraries(ndops INTERFACE $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)  # for C programs
  foreach(name IN LISTS system_libraries ITEMS stdc++ m)
    string(APPEND pc_libraries " -l${name}")
  endforeach()
  string(APPEND pc_libraries " -Wl,-rpath,\${libdir}/ndops")
endif()

set_target_properties(ndops PROPERTIES INSTALL_RPATH $ORIGIN/ndops)
install(TARGETS ndops EXPORT ndops INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ndops TYPE INCLUDE)
install(FILES LICENSE src/package/NOTICE TYPE DOC)

if(NDOPS_CLI)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(ndops_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN/${bin_to_lib}/ndops")
  install(TARGETS ndops_cli)
endif()

# MPI is not copied: the program must use the one that its mpirun belongs to.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ndops)
if(TARGET ndops_sharded)
  list(TRANSFORM MPI_CXX_LIBRARIES REPLACE "/[^/]*$" "" OUTPUT_VARIABLE mpi_dirs)
  list(REMOVE_DUPLICATES mpi_dirs)
  list(REMOVE_ITEM mpi_dirs ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
  set_target_properties(ndops_sharded PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/ndops;${mpi_dirs}")
  install(TARGETS ndops_sharded EXPORT ndops_sharded)
  install(EXPORT ndops_sharded NAMESPACE ndops:: FILE ndopsShardedTargets.cmake DESTINATION ${package_dir})
endif()

# What must be built before installing.
add_custom_target(ndops_installed)
foreach(target IN ITEMS ndops ndops_cli ndops_sharded)
  if(TARGET ${target})
    add_dependencies(ndops_installed ${target})
  endif()
endforeach()

install(EXPORT ndops NAMESPACE ndops:: FILE ndopsTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(ndopsConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES src/package/ndopsConfig.cmake ${PROJECT_BINARY_DIR}/ndopsConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(GENERATE OUTPUT ndops.pc CONTENT "libdir=\${pcfiledir}/..
includedir=\${libdir}/${lib_to_include}

Name: ndops
Description: ${PROJECT_DESCRIPTION}
Version: ${PROJECT_VERSION}
Cflags: -I\${includedir}
Libs: -L\${libdir} -lndops${pc_libraries}
")
install(FILES ${PROJECT_BINARY_DIR}/ndops.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
