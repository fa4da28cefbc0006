stoker_library(journal
  SOURCES event.cpp job_folder.cpp mask_hints.cpp masker.cpp reader.cpp secret_forms.cpp writer.cpp
  USES stoker_job stoker_platform)
