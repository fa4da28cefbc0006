stoker_library(executor
  SOURCES *.cpp */*.cpp */*/*.cpp
  HIDES stoker_wire
  USES stoker_fetch stoker_journal)
