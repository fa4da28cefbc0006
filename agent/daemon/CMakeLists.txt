stoker_library(daemon
  SOURCES *.cpp */*.cpp
  USES stoker_settings stoker_queue stoker_diagnosis stoker_executor stoker_store)

# The page's files become string literals. MSVC takes at most 16 KB in one.
file(GLOB page_files CONFIGURE_DEPENDS page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(literals "")
foreach(path IN LISTS page_files)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" text)
  string(APPEND literals "{\"${name}\", R\"~page~(${text})~page~\"},\n")
endforeach()
file(CONFIGURE OUTPUT page_files.inc CONTENT "@literals@" @ONLY)
set_source_files_properties(api/page_files.cpp PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
