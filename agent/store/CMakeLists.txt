stoker_library(store
  SOURCES *.cpp
  USES stoker_job stoker_platform)
