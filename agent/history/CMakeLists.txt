stoker_library(history
  SOURCES *.cpp
  USES stoker_journal)
