# Each .pyx file in the package becomes an abi3 module beside it, linked to the kernels.
#
# A cross build names the target's headers in Python_INCLUDE_DIR and Python_NumPy_INCLUDE_DIR.

function(pyops_ask_python variable code)
  if(NOT ${variable})
    execute_process(COMMAND "${Python_EXECUTABLE}" -c "${code}" OUTPUT_VARIABLE answer
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(${variable} "${answer}" PARENT_SCOPE)
  endif()
endfunction()

pyops_ask_python(Python_INCLUDE_DIR "import sysconfig; print(sysconfig.get_path('include'))")
pyops_ask_python(Python_NumPy_INCLUDE_DIR "import numpy; print(numpy.get_include())")

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" pyops/*.pyx)
file(GLOB_RECURSE shared_parts CONFIGURE_DEPENDS pyops/*.pxd pyops/*.pxi)
foreach(source IN LISTS modules)
  cmake_path(GET source STEM name)
  cmake_path(GET source PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER "${folder}/${name}" target)
  string(REPLACE "/" "." qualified "${folder}/${name}")
  set(generated "${PROJECT_BINARY_DIR}/${target}.c")
  add_custom_command(
    OUTPUT "${generated}"
    COMMAND "${Python_EXECUTABLE}" -m cython -3 $<$<BOOL:${PYOPS_WERROR}>:-Werror>
            --module-name ${qualified} "${source}" -o "${generated}"
    DEPENDS "${source}" ${shared_parts}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMAND_EXPAND_LISTS VERBATIM)

  add_library(${target} MODULE "${generated}")
  target_include_directories(${target} PRIVATE src/include)
  target_include_directories(${target} SYSTEM PRIVATE
    "${Python_INCLUDE_DIR}" "${Python_NumPy_INCLUDE_DIR}")
  target_compile_definitions(${target} PRIVATE Py_LIMITED_API=0x030B0000
    NPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION NPY_TARGET_VERSION=NPY_2_0_API_VERSION)
  target_compile_options(${target} PRIVATE -O2 -Wall $<$<BOOL:${PYOPS_WERROR}>:-Werror>)
  target_link_libraries(${target} PRIVATE pyops_simd)
  file(RELATIVE_PATH to_library "/${folder}" "/pyops/lib")
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" SUFFIX ".abi3.so" LIBRARY_OUTPUT_DIRECTORY "${folder}"
    INSTALL_RPATH "$ORIGIN/${to_library}")
  install(TARGETS ${target} LIBRARY DESTINATION "${folder}")
endforeach()
