stoker_library(executor
  SOURCES *.cpp */*.cpp
  USES stoker_fetch stoker_journal)
