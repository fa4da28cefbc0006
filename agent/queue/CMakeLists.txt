stoker_library(queue
  SOURCES
    github/blob_upload.cpp github/completion.cpp github/github_queue.cpp github/job_message.cpp
    github/job_progress.cpp github/leased_job.cpp github/live_feed.cpp github/log_uploads.cpp
    github/protocol.cpp github/registrar.cpp github/registration.cpp github/results_service.cpp
    github/session.cpp github/sign_in.cpp github/step_updates.cpp github/timeline_refusal.cpp
    github/tokens.cpp
    local/groups.cpp local/local_queue.cpp local/scheduler.cpp local/store.cpp
    local/submission_encoding.cpp
  USES stoker_workflow stoker_journal)
