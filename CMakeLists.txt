cmake_minimum_required(VERSION 3.25...4.1)
project(pyops LANGUAGES C CXX)

# docs/install.md states these too.
set(oldest_GNU 11)
set(oldest_Clang 14)
set(oldest "${oldest_${CMAKE_CXX_COMPILER_ID}}")
if(NOT oldest OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS oldest)
  message(FATAL_ERROR "pyops needs GCC ${oldest_GNU} or later, or Clang ${oldest_Clang} or later, "
    "but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
    "Name another compiler in CC and CXX.")
endif()

option(PYOPS_WERROR "Treat compiler warnings as errors" OFF)
option(PYOPS_BUILD_TESTS "Also install the library that the vector layer's tests call" OFF)
option(PYOPS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
include(cmake/Sleef.cmake)
include(cmake/Backends.cmake)

# What all C++ for the CPU is compiled with. The same bits everywhere need every FMA to be explicit.
add_library(pyops_options INTERFACE)
target_include_directories(pyops_options INTERFACE src/simd src/include "${PROJECT_BINARY_DIR}/include")
target_compile_options(pyops_options INTERFACE
  -ffp-contract=off -fno-fast-math -fno-math-errno -ftrapping-math
  -Wall -Wextra -Wno-psabi $<$<BOOL:${PYOPS_WERROR}>:-Werror>)
target_link_libraries(pyops_options INTERFACE pyops_sleef)
if(PYOPS_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(pyops_options INTERFACE ${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  target_link_options(pyops_options INTERFACE ${sanitizers})
  # With these two checks, the register machine's computed gotos take minutes to compile.
  set_source_files_properties(src/simd/fuse/kernels/tiles.cpp PROPERTIES
    COMPILE_OPTIONS "-fno-sanitize=undefined;-fno-sanitize-address-use-after-scope")
endif()

# Drivers are compiled once, for the baseline CPU, and each kernels/ folder once for each back end.
file(GLOB driver_sources CONFIGURE_DEPENDS src/simd/*/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS src/simd/*/kernels/*.cpp)
# Reading the intrinsics' header takes as long as compiling a small file, so a folder's kernels are
# compiled as one. The two largest files stay apart, for other cores to take.
foreach(source IN LISTS kernel_sources)
  if(NOT source MATCHES "/float(32|64).cpp$")
    string(REGEX REPLACE ".*/([^/]+)/kernels/[^/]+$" "\\1" feature "${source}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${feature})
  endif()
endforeach()
add_library(pyops_drivers OBJECT ${driver_sources})
target_link_libraries(pyops_drivers PRIVATE pyops_options)
# See Note [No C++ runtime], in src/simd/core/monitor.h.
target_compile_options(pyops_drivers PRIVATE -fno-exceptions -fno-rtti)
target_compile_definitions(pyops_drivers PRIVATE
  PYOPS_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

add_library(pyops_simd SHARED $<TARGET_OBJECTS:pyops_drivers>)
foreach(backend IN LISTS pyops_backends)
  pyops_add_backend_objects(pyops_kernels_${backend} ${backend} ${kernel_sources})
  target_sources(pyops_simd PRIVATE $<TARGET_OBJECTS:pyops_kernels_${backend}>)
  if(NOT backend STREQUAL scalar)
    add_custom_command(TARGET pyops_simd PRE_LINK VERBATIM
      COMMAND "${CMAKE_COMMAND}" "-Dnm=${CMAKE_NM}" "-Dbackend=${backend}"
        "-Dobjects=$<TARGET_OBJECTS:pyops_kernels_${backend}>"
        -P "${PROJECT_SOURCE_DIR}/cmake/CheckNamespace.cmake")
  endif()
endforeach()
target_link_libraries(pyops_simd PRIVATE pyops_options Threads::Threads)
target_link_options(pyops_simd PRIVATE LINKER:--as-needed)
set_target_properties(pyops_simd PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS pyops_simd LIBRARY DESTINATION pyops/lib)

include(cmake/CythonModules.cmake)
include(cmake/Cuda.cmake OPTIONAL)
if(PYOPS_BUILD_TESTS)
  add_subdirectory(tests/vec)
endif()
