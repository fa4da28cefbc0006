stoker_library(journal
  SOURCES event.cpp job_folder.cpp masker.cpp reader.cpp secret_forms.cpp writer.cpp
  USES stoker_job stoker_platform)
