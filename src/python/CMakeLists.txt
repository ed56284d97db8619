# The Python package. It is laid out in python/ndops of the build folder, from where the tests import it.
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.12 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/ndops)
file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(ndops_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN ndops ${binding_sources})
set_target_properties(ndops_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH $ORIGIN/lib)
target_include_directories(ndops_python PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(ndops_python PRIVATE -Wno-missing-field-initializers)
target_link_libraries(ndops_python PRIVATE ndops ndops_dlpack)

file(GLOB python_sources CONFIGURE_DEPENDS ndops/*.py ndops/py.typed)
add_custom_command(
  OUTPUT ${package}/_core.pyi
  COMMAND ${CMAKE_COMMAND} -E copy ${python_sources} ${package}
  COMMAND ${CMAKE_COMMAND} -E env --modify PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python
          ${Python_EXECUTABLE} -B -P ${CMAKE_CURRENT_SOURCE_DIR}/make_stubs.py ${package}/_core.pyi
  DEPENDS ndops_python make_stubs.py ${python_sources})
add_custom_target(ndops_stubs ALL DEPENDS ${package}/_core.pyi)

if(SKBUILD)
  install(TARGETS ndops_python LIBRARY DESTINATION .)
  install(FILES ${package}/_core.pyi DESTINATION .)
endif()
