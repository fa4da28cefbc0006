stoker_library(history
  SOURCES *.cpp
  USES stoker_journal stoker_diagnosis stoker_settings)
