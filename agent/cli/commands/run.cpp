#include "agent/cli/options/submission.hpp"
#include "agent/cli/render/plan_table.hpp"
#include "agent/cli/render/report.hpp"
#include "agent/cli/render/screen.hpp"
#include "agent/cli/run/foreground_run.hpp"
#include "common/async/task.hpp"
#include "platform/system.hpp"

namespace stoker::cli {
namespace {

Result<int> list_plans(const Submissions& submissions) {
  Strings plans;
  for (const auto& submission : submissions) {
    STOKER_LET(plan, plan_table(submission));
    plans.push_back(std::move(plan));
  }
  return print(join(plans, "\n"));
}

// A secret that was taken from the environment reaches only the steps that ask for it.
Result<> choose_variables(const Arguments& arguments, settings::Settings& settings) {
  const auto callers = platform::environment();
  for (const auto& word : arguments.all("--secret")) {
    if (!contains(word, "=")) settings.environment.erase(word);
  }
  for (const auto& word : arguments.all("--env")) {
    const auto [name, value] = split_once(word, "=").value_or(Halves{word, callers.get(word)});
    if (name.empty() || (name == word && !callers.contains(word))) {
      return input_error(
          concat("--env ", name, " is neither NAME=VALUE nor a variable that is set"),
          "Write NAME=VALUE, or export NAME first.");
    }
    settings.environment.set(name, std::string(value));
    settings.worker.isolation.environment.set(name, std::string(value));
  }
  return success();
}

Result<int> run_workflow(const Arguments& arguments) {
  EventLoop loop;
  STOKER_LET(settings, settings_of(arguments));
  STOKER_TRY(choose_variables(arguments, settings));
  const auto choose = [&] { return submissions_of(arguments, loop); };
  if (!arguments.has("--list"))
    return run_in_foreground(arguments, loop, std::move(settings), choose);
  STOKER_LET(submissions, choose());
  return list_plans(submissions);
}

}  // namespace

Command run_command() {
  auto options = submission_options();
  options.push_back(
      {"--env", "NAME[=VALUE]", "Give every step this variable, or yours of that name", true});
  options.push_back({"--list", "", "Show the jobs that would run, and run nothing"});
  options.push_back(Screen::option());
  for (const auto& more : {RunFiles::options(), setting_options(false)}) {
    options.insert(options.end(), more.begin(), more.end());
  }
  return {"run", "Run a workflow now, or all that the event triggers", "[FILE]", std::move(options),
          run_workflow};
}

}  // namespace stoker::cli
