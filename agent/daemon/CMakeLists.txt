stoker_library(daemon
  SOURCES
    api_json.cpp control_api.cpp control_file.cpp daemon.cpp log_follower.cpp servers.cpp settings.cpp
    settings_sources.cpp supervised_job.cpp supervisor.cpp
  USES stoker_queue stoker_source stoker_store)
