stoker_library(daemon
  SOURCES *.cpp
  USES stoker_queue stoker_digest stoker_source stoker_store)
