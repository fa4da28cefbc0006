stoker_library(fetch
  SOURCES *.cpp */*.cpp
  USES stoker_job stoker_platform
  HIDES stoker_wire)
