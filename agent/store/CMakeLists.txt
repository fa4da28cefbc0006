stoker_library(store
  SOURCES *.cpp
  USES stoker_settings
  HIDES protozero stoker_journal)
