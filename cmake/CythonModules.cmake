# Each .pyx file in the package becomes a module beside it, linked to the kernels. It has the stable
# ABI, unless Python is free-threaded, where there is none.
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

pyops_ask_python(free_threaded "import sysconfig; print(sysconfig.get_config_var('Py_GIL_DISABLED') or 0)")
if(free_threaded AND Python_VERSION VERSION_LESS 3.14)
  message(FATAL_ERROR "Without the GIL, pyops needs Python 3.14 or later, not ${Python_VERSION}")
elseif(free_threaded)
  pyops_ask_python(suffix "import sysconfig; print(sysconfig.get_config_var('EXT_SUFFIX'))")
  set(api CYTHON_USE_TYPE_SPECS=1)  # Python code adds methods to the types, as the limited API allows.
else()
  set(suffix .abi3.so)
  set(api Py_LIMITED_API=0x030B0000)
endif()

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" pyops/*.pyx)
file(GLOB_RECURSE shared_parts CONFIGURE_DEPENDS pyops/*.pxd pyops/*.pxi)
list(TRANSFORM modules REPLACE "(.*)\\.pyx$" "${PROJECT_BINARY_DIR}/cython/\\1.c"
     OUTPUT_VARIABLE translations)
add_custom_command(
  OUTPUT ${translations}
  COMMAND "${Python_EXECUTABLE}" cmake/translate.py $<$<BOOL:${PYOPS_WERROR}>:--werror>
          "${PROJECT_BINARY_DIR}/cython" ${modules}
  DEPENDS cmake/translate.py ${modules} ${shared_parts}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMAND_EXPAND_LISTS VERBATIM)
# Without a target of its own, Make would run that command once for each module, all at once.
add_custom_target(pyops_translations DEPENDS ${translations})

foreach(source translation IN ZIP_LISTS modules translations)
  cmake_path(GET source STEM name)
  cmake_path(GET source PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER "${folder}/${name}" target)
  add_library(${target} MODULE "${translation}")
  add_dependencies(${target} pyops_translations)
  target_include_directories(${target} PRIVATE src/include)
  target_include_directories(${target} SYSTEM PRIVATE
    "${Python_INCLUDE_DIR}" "${Python_NumPy_INCLUDE_DIR}")
  target_compile_definitions(${target} PRIVATE ${api}
    NPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION NPY_TARGET_VERSION=NPY_2_0_API_VERSION)
  # Under the limited API each count of a reference is a call into Python, here with one jump less.
  target_compile_options(${target} PRIVATE -O2 -fno-plt -Wall $<$<BOOL:${PYOPS_WERROR}>:-Werror>)
  target_link_libraries(${target} PRIVATE pyops_simd)
  file(RELATIVE_PATH to_library "/${folder}" "/pyops/lib")
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" SUFFIX "${suffix}" LIBRARY_OUTPUT_DIRECTORY "${folder}"
    INSTALL_RPATH "$ORIGIN/${to_library}")
  install(TARGETS ${target} LIBRARY DESTINATION "${folder}")
endforeach()
