# The library through which tests/vec/test_vec.py calls the vector primitives of each back end.

add_library(vec_probe MODULE)
foreach(backend IN LISTS pyops_backends)
  pyops_add_backend_objects(vec_probe_${backend} ${backend} probe.cpp)
  target_sources(vec_probe PRIVATE $<TARGET_OBJECTS:vec_probe_${backend}>)
endforeach()
target_link_libraries(vec_probe PRIVATE pyops_options)
set_target_properties(vec_probe PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS vec_probe LIBRARY DESTINATION pyops/lib)
