stoker_library(store
  SOURCES
    artifact_api.cpp blob_api.cpp cache_api.cpp call.cpp catalog.cpp extraction.cpp grant.cpp
    keyring.cpp parts.cpp service.cpp storage.cpp
  USES stoker_job)
