stoker_library(queue
  SOURCES local/local_queue.cpp local/scheduler.cpp local/store.cpp local/submission_encoding.cpp
  USES stoker_workflow stoker_journal stoker_source)
