stoker_library(daemon
  SOURCES *.cpp */*.cpp
  USES stoker_settings stoker_queue stoker_diagnosis stoker_executor stoker_store)

# The page's files become string literals, in pieces because MSVC takes at most 16 KB in one.
file(GLOB page_files CONFIGURE_DEPENDS page/*)
list(APPEND page_files "${MARKED_SCRIPT}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(literals "")
foreach(path IN LISTS page_files)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" rest)
  while(NOT rest STREQUAL "")
    string(SUBSTRING "${rest}" 0 16000 piece)
    string(FIND "${piece}" "\n" last REVERSE) # So that no character is cut.
    if(last GREATER 0 AND NOT piece STREQUAL rest)
      string(SUBSTRING "${piece}" 0 ${last} piece)
    endif()
    string(LENGTH "${piece}" length)
    string(SUBSTRING "${rest}" ${length} -1 rest)
    string(APPEND literals "{\"${name}\", R\"~page~(${piece})~page~\"},\n")
  endwhile()
endforeach()
file(CONFIGURE OUTPUT page_files.inc CONTENT "@literals@" @ONLY)
set_source_files_properties(api/page_files.cpp PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
