stoker_library(workflow
  SOURCES
    action.cpp call_arguments.cpp document.cpp frame.cpp instances.cpp job_builder.cpp matrix.cpp
    planner.cpp run_tree.cpp schema.cpp steps.cpp triggers.cpp workflow.cpp
    workflow_schema.cpp workflow_set.cpp
  USES stoker_job)
