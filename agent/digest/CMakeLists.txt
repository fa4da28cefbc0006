stoker_library(digest
  SOURCES *.cpp
  USES stoker_job)
