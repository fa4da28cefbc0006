stoker_library(source
  SOURCES *.cpp
  USES stoker_job stoker_platform
  HIDES stoker_wire)
