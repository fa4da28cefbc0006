if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "stoker builds for Linux, not for ${CMAKE_SYSTEM_NAME}")
endif()

stoker_library(platform
  SOURCES
    files.cpp programs.cpp
    linux/console.cpp linux/descriptor.cpp linux/doorbell.cpp linux/files.cpp linux/proc_table.cpp
    linux/process.cpp linux/process_list.cpp linux/reaper.cpp linux/signals.cpp linux/spawn.cpp
    linux/system.cpp
  USES stoker_common)
