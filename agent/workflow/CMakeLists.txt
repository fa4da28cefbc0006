stoker_library(workflow
  SOURCES
    action.cpp call_arguments.cpp document.cpp instances.cpp job_builder.cpp matrix.cpp planner.cpp schema.cpp
    steps.cpp workflow.cpp workflow_schema.cpp workflow_set.cpp
  USES stoker_job)
