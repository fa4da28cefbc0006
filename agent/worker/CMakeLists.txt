stoker_library(worker
  SOURCES
    annotations.cpp cancellation.cpp command_files.cpp command_handler.cpp glob.cpp hash_files.cpp
    hooks.cpp job_completion.cpp job_runner.cpp job_setup.cpp orphans.cpp pairs.cpp
    problem_matcher.cpp problem_matcher_file.cpp running_job.cpp running_step.cpp script_step.cpp
    shell.cpp step_log.cpp step_output.cpp step_process.cpp step_runner.cpp worker.cpp
    background_steps.cpp housekeeping.cpp step_tools.cpp workflow_command.cpp workspace.cpp
    actions/action_library.cpp
    actions/action_step.cpp actions/composite_action.cpp actions/inputs.cpp actions/node_action.cpp
    builtin/builtin.cpp builtin/checkout.cpp builtin/conda_environment.cpp builtin/git_credentials.cpp
    builtin/setup_micromamba.cpp builtin/setup_miniconda.cpp builtin/setup_python.cpp
  USES stoker_workflow stoker_journal stoker_source)
