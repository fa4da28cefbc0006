#include "agent/cli/options/help_groups.hpp"
#include "agent/cli/options/submission.hpp"
#include "agent/cli/render/plan_table.hpp"
#include "agent/cli/render/report.hpp"
#include "agent/cli/render/screen.hpp"
#include "agent/cli/run/foreground_run.hpp"
#include "agent/cli/run/run_memory.hpp"
#include "agent/cli/run/watch.hpp"
#include "common/async/task.hpp"
#include "platform/system.hpp"

namespace stoker::cli {
namespace {

constexpr std::string_view kRunExamples =
    "  stoker run                                Run all that a push would run\n"
    "  stoker run --list                         Show those jobs\n"
    "  stoker run --job test --matrix py=3.12    Run one row of one job\n"
    "  stoker run --failed                       Run again what failed last time\n"
    "  stoker run --job lint --watch             Run a job whenever a file changes\n"
    "  stoker run --event pull_request --skip codecov/codecov-action\n"
    "  stoker run .github/workflows/release.yml --input dry=true --secret TOKEN\n";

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

Result<int> run_chosen(const Arguments& arguments, const JobsByFile& again, EventLoop& loop) {
  STOKER_LET(settings, settings_of(arguments));
  STOKER_TRY(choose_variables(arguments, settings));
  if (arguments.has("--offline")) {
    settings.worker.containers.pull = ContainerSettings::Pull::never;
    settings.worker.conda_refresh = {};
  }
  const auto choose = [&] { return submissions_of(arguments, loop, again); };
  if (!arguments.has("--list"))
    return run_in_foreground(arguments, loop, std::move(settings), choose);
  STOKER_LET(submissions, choose());
  return list_plans(submissions);
}

Result<int> run_once(const Arguments& arguments, EventLoop& loop) {
  if (!arguments.has("--failed")) return run_chosen(arguments, {}, loop);
  STOKER_LET(repeat, repeat_of_failures(arguments));
  if (repeat.jobs.empty() && !arguments.has("--watch"))
    return print("No job failed in the last run.\n");
  return run_chosen(repeat.arguments, repeat.jobs, loop);
}

Result<int> run_workflow(const Arguments& arguments) {
  EventLoop loop;
  if (!arguments.has("--watch")) return run_once(arguments, loop);
  return run_and_watch(arguments, loop, [&] { return run_once(arguments, loop); });
}

}  // namespace

Command run_command() {
  auto options = submission_options();
  options.push_back(
      {"--env", "NAME[=VALUE]", "Give every step this variable, or yours of that name", true});
  options.push_back({"--list", "", "Show the jobs that would run, and run nothing"});
  options.push_back({"--failed", "", "Only the jobs that failed last time, with its options"});
  options.push_back({"--watch", "", "Run again whenever a file changes"});
  options.push_back({"--offline", "", "Ask no server for actions, workflows, tools or images"});
  options.push_back({"--hold-on-failure", "", "Wait at a step that fails (default on a terminal)"});
  options.push_back({"--no-hold", "", "Do not, even on a terminal"});
  options.push_back(Screen::option());
  for (const auto& more : {RunFiles::options(), setting_options(false)}) {
    options.insert(options.end(), more.begin(), more.end());
  }
  return {.name = "run",
          .summary = "Run a workflow now, or all that the event triggers",
          .operand = "[FILE]",
          .options = in_help_groups(std::move(options)),
          .run = run_workflow,
          .examples = std::string(kRunExamples)};
}

}  // namespace stoker::cli
