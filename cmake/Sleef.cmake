# Provides the target `pyops_sleef`. SLEEF is a prebuilt dependency, taken from, in order:
#   1. the prefix in PYOPS_SLEEF_ROOT (a CMake or environment variable);
#   2. an installed copy;
#   3. the Debian or conda-forge package, unpacked into the build folder, which needs no root.
# The wheel carries it under a private soname, or any other libsleef.so.3 would displace it.

set(PYOPS_SLEEF_ROOT "$ENV{PYOPS_SLEEF_ROOT}" CACHE PATH "The prefix that SLEEF is installed in")
set(sleef_oldest 3.5.1)
set(sleef_too_new 3.10)
set(sleef_folder "${PROJECT_BINARY_DIR}/sleef")

# Sets sleef_header, sleef_library and sleef_version if a usable release is found: under the
# prefix, if one is given, else in the system's folders.
function(pyops_find_sleef)
  if(ARGN)
    set(headers PATHS "${ARGN}/include" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    set(libraries PATHS "${ARGN}/lib" "${ARGN}/lib64" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  elseif(DEFINED ENV{CONDA_PREFIX} AND NOT CMAKE_CROSSCOMPILING)
    set(headers HINTS "$ENV{CONDA_PREFIX}/include")
    set(libraries HINTS "$ENV{CONDA_PREFIX}/lib")
  endif()
  set(triplet PATH_SUFFIXES ${CMAKE_LIBRARY_ARCHITECTURE} .)
  find_file(found_header sleef.h ${headers} ${triplet} NO_CACHE)
  find_library(found_library libsleef.so ${libraries} ${triplet} NO_CACHE)
  if(NOT found_header OR NOT found_library)
    return()
  endif()
  file(STRINGS "${found_header}" parts REGEX "^#define SLEEF_VERSION_(MAJOR|MINOR|PATCHLEVEL) ")
  list(TRANSFORM parts REPLACE "^.* " "")
  list(JOIN parts "." version)
  if(version VERSION_LESS sleef_oldest OR NOT version VERSION_LESS sleef_too_new)
    message(STATUS "Passing over SLEEF ${version} at ${found_library}")
    return()
  endif()
  file(REAL_PATH "${found_library}" found_library)
  set(sleef_header "${found_header}" PARENT_SCOPE)
  set(sleef_library "${found_library}" PARENT_SCOPE)
  set(sleef_version "${version}" PARENT_SCOPE)
endfunction()

function(pyops_unpack_debian_sleef folder)
  find_program(apt_get apt-get NO_CACHE)
  if(NOT apt_get)
    return()
  endif()
  message(STATUS "Downloading SLEEF with apt-get")
  file(REMOVE_RECURSE "${folder}")
  file(MAKE_DIRECTORY "${folder}/lists/partial" "${folder}/cache/archives/partial")
  # Private state, and none of the host's hooks, which would write to the host's.
  file(WRITE "${folder}/apt.conf"
    "Dir::State::Lists \"${folder}/lists\";\nDir::Cache \"${folder}/cache\";\n"
    "Acquire::Languages \"none\";\nAcquire::Retries \"3\";\n#clear APT::Update::Pre-Invoke;\n"
    "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n")
  foreach(step "update" "download;libsleef3;libsleef-dev")
    execute_process(COMMAND "${apt_get}" -qq -c "${folder}/apt.conf" ${step}
                    WORKING_DIRECTORY "${folder}")
  endforeach()
  file(GLOB packages "${folder}/*.deb")
  foreach(package IN LISTS packages)
    execute_process(COMMAND dpkg-deb -x "${package}" "${folder}")
  endforeach()
  file(REMOVE_RECURSE "${folder}/lists" "${folder}/cache")
endfunction()

function(pyops_unpack_conda_sleef folder)
  find_program(conda NAMES micromamba mamba conda NO_CACHE)
  if(conda)
    message(STATUS "Downloading SLEEF with ${conda}")
    execute_process(COMMAND "${conda}" create --yes --quiet --no-deps --prefix "${folder}"
      --override-channels --channel conda-forge "sleef>=${sleef_oldest},<${sleef_too_new}")
  endif()
endfunction()

if(PYOPS_SLEEF_ROOT)
  pyops_find_sleef("${PYOPS_SLEEF_ROOT}")
  if(NOT sleef_library)
    message(FATAL_ERROR "PYOPS_SLEEF_ROOT is ${PYOPS_SLEEF_ROOT}, but include/sleef.h and "
                        "lib/libsleef.so of SLEEF 3.5.1 to 3.9 are not there.")
  endif()
else()
  pyops_find_sleef()
  foreach(unpacked debian/usr conda)
    if(NOT sleef_library)
      pyops_find_sleef("${sleef_folder}/${unpacked}")
    endif()
  endforeach()
  if(NOT sleef_library AND NOT CMAKE_CROSSCOMPILING)
    pyops_unpack_debian_sleef("${sleef_folder}/debian")
    pyops_find_sleef("${sleef_folder}/debian/usr")
    if(NOT sleef_library)
      pyops_unpack_conda_sleef("${sleef_folder}/conda")
      pyops_find_sleef("${sleef_folder}/conda")
    endif()
  endif()
  if(NOT sleef_library)
    message(FATAL_ERROR "pyops needs SLEEF 3.5.1 to 3.9. Install it with one of\n"
      "  apt-get install libsleef-dev\n  dnf install sleef-devel\n"
      "  conda install -c conda-forge 'sleef<${sleef_too_new}'\n"
      "or set PYOPS_SLEEF_ROOT to the prefix that holds it.")
  endif()
endif()
message(STATUS "SLEEF ${sleef_version}: ${sleef_library}")

# The header is copied too, so that nothing else in its folder comes onto the include path.
set(private_sleef "${sleef_folder}/libsleef_pyops.so")
configure_file("${sleef_header}" "${sleef_folder}/include/sleef.h" COPYONLY)
cmake_path(GET Python_EXECUTABLE PARENT_PATH python_folder)
find_program(patchelf patchelf HINTS "${python_folder}" REQUIRED NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
execute_process(COMMAND "${patchelf}" --set-soname libsleef_pyops.so
                        --output "${private_sleef}.new" "${sleef_library}"
                COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE "${private_sleef}.new" "${private_sleef}" ONLY_IF_DIFFERENT)

add_library(pyops_sleef SHARED IMPORTED)
set_target_properties(pyops_sleef PROPERTIES
  IMPORTED_LOCATION "${private_sleef}"
  IMPORTED_SONAME libsleef_pyops.so
  INTERFACE_INCLUDE_DIRECTORIES "${sleef_folder}/include")
install(PROGRAMS "${private_sleef}" DESTINATION pyops/lib)
