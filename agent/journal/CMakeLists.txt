stoker_library(journal
  SOURCES *.cpp
  USES stoker_job stoker_platform)
