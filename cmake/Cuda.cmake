# libpyops_cuda.so. With the runtime linked in, it needs only libc and loads without a driver.

# A -D setting comes first, then the environment. Neither is cached, so a new value takes effect.
macro(pyops_cuda_setting name default)
  if(NOT DEFINED ${name})
    set(${name} "$ENV{${name}}")
  endif()
  string(STRIP "${${name}}" ${name})
  string(TOUPPER "${${name}}" ${name})
  if(${name} STREQUAL "")
    set(${name} ${default})
  endif()
endmacro()
pyops_cuda_setting(PYOPS_CUDA AUTO)
pyops_cuda_setting(PYOPS_CUDA_ARCHITECTURES NATIVE)

if(NOT PYOPS_CUDA MATCHES "^(AUTO|ON|OFF)$")
  message(FATAL_ERROR "PYOPS_CUDA must be AUTO, ON or OFF, not '${PYOPS_CUDA}'")
endif()

macro(pyops_leave_out_cuda reason)
  if(PYOPS_CUDA STREQUAL "ON")
    message(FATAL_ERROR "PYOPS_CUDA is ON, but ${reason}")
  endif()
  message(NOTICE "pyops: building for the CPU only, since ${reason}")
  return()
endmacro()

if(PYOPS_CUDA STREQUAL "OFF")
  pyops_leave_out_cuda("PYOPS_CUDA is OFF")
endif()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CUDA_COMPILER)
  pyops_leave_out_cuda("a cross build must name its CMAKE_CUDA_COMPILER")
endif()

include(CheckLanguage)
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE)  # look again: nvcc may have been installed since
  check_language(CUDA)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  pyops_leave_out_cuda("no working nvcc was found (put it on the PATH, or set CUDACXX)")
endif()
if(NOT DEFINED CMAKE_CUDA_COMPILER_LAUNCHER)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.2)
  pyops_leave_out_cuda("nvcc is ${CMAKE_CUDA_COMPILER_VERSION}, and 12.2 or later is needed")
endif()

# Each architecture takes about a minute to compile, so only a release has them all.
if(PYOPS_CUDA_ARCHITECTURES MATCHES "^(ALL|NATIVE)$")
  set(wanted 75 80 90 100 120)  # code for x.0 runs on every x.y
  if(PYOPS_CUDA_ARCHITECTURES STREQUAL "NATIVE")
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
      OUTPUT_VARIABLE wanted ERROR_QUIET TIMEOUT 30)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" wanted "${wanted}")
    string(REPLACE "." "" wanted "${wanted}")
  endif()
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known)
  set(architectures "")
  foreach(architecture IN LISTS wanted)
    if(architecture GREATER_EQUAL 75 AND known MATCHES "sm_${architecture}\n")
      list(APPEND architectures ${architecture})
    endif()
  endforeach()
  if(NOT architectures)
    set(architectures 80)  # later GPUs compile its PTX when they first need it
  endif()
elseif(PYOPS_CUDA_ARCHITECTURES MATCHES "^[0-9]+([ ,;]+[0-9]+)*$")
  string(REGEX MATCHALL "[0-9]+" architectures "${PYOPS_CUDA_ARCHITECTURES}")
else()
  message(FATAL_ERROR "PYOPS_CUDA_ARCHITECTURES must be native, all, or numbers such as 80,90, "
    "not '${PYOPS_CUDA_ARCHITECTURES}'")
endif()
list(REMOVE_DUPLICATES architectures)
list(SORT architectures COMPARE NATURAL)
list(JOIN architectures ", sm_" shown)
message(NOTICE "pyops: building with CUDA ${CMAKE_CUDA_COMPILER_VERSION}, for sm_${shown}")
list(POP_BACK architectures newest)  # the one that also gets PTX
list(TRANSFORM architectures APPEND -real)
list(APPEND architectures ${newest})

file(GLOB cuda_sources CONFIGURE_DEPENDS src/cuda/*.cu)
add_library(pyops_cuda SHARED ${cuda_sources})
set_target_properties(pyops_cuda PROPERTIES
  CUDA_ARCHITECTURES "${architectures}"
  CUDA_RUNTIME_LIBRARY Static
  CUDA_STANDARD 17
  CUDA_VISIBILITY_PRESET hidden)
target_include_directories(pyops_cuda PRIVATE src/include)
target_compile_options(pyops_cuda PRIVATE
  -Xcompiler=-Wall,-Wextra
  $<$<BOOL:${PYOPS_WERROR}>:--Werror=all-warnings -Xcompiler=-Werror>
  $<$<VERSION_GREATER_EQUAL:${CMAKE_CUDA_COMPILER_VERSION},12.8>:--compress-mode=size>)
target_link_options(pyops_cuda PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:-z,defs)
install(TARGETS pyops_cuda LIBRARY DESTINATION pyops/lib)
