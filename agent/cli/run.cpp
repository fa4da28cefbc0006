#include <algorithm>
#include <cstdlib>

#include "agent/cli/job_table.hpp"
#include "agent/cli/report.hpp"
#include "agent/cli/submission.hpp"
#include "agent/daemon/log_follower.hpp"
#include "platform/console.hpp"
#include "platform/signals.hpp"

namespace stoker::cli {
namespace {

// The daemon's machinery on a queue that holds one run, with the logs on the terminal.
class ForegroundRun {
 public:
  ForegroundRun(EventLoop& loop, queue::LocalQueue& queue, const daemon::Settings& settings,
                const Path& scratch)
      : queue_(queue),
        scratch_(scratch),
        supervisor_(loop, {&queue}, settings,
                    {.jobs_directory = scratch / "jobs", .throw_away = true}),
        signals_(loop, [this] { interrupt("The run was interrupted."); }),
        tasks_(loop) {}

  Task<Result<int>> run(workflow::Submission submission, const RunFiles& files) {
    STOKER_CO_LET(submitted, co_await queue_.submit(std::move(submission)));
    tasks_.spawn(supervise());
    const auto watched = co_await watch(submitted.number);
    supervisor_.drain();
    co_await tasks_.join();
    STOKER_CO_TRY(watched);
    STOKER_CO_LET(record, co_await queue_.run(submitted.number));
    const auto conclusion = interruptions_ > 0 ? Conclusion::cancelled
                                               : record.conclusion.value_or(Conclusion::failure);
    STOKER_CO_TRY(files.write(record, conclusion, [&](const queue::JobRecord& job) {
      return supervisor_.folder_of(queue::LocalQueue::assignment_id(job.number));
    }));
    STOKER_CO_TRY(outcome_);
    co_return print("\n" + job_table(record.jobs), exit_code_for(conclusion));
  }

 private:
  // The second time, clean-up steps are cut short too.
  void interrupt(std::string reason) {
    if (supervisor_.stopped() && interruptions_ > 0) {
      // Only a write to a terminal that nobody reads can be left, and that cannot be cancelled.
      static_cast<void>(platform::remove_tree(scratch_));
      std::_Exit(kExitFailure);
    }
    stop_reason_ = std::move(reason);
    supervisor_.drain();
    supervisor_.cancel_all({stop_reason_, ++interruptions_ > 1});
  }

  Task<> supervise() {
    const auto served = co_await supervisor_.run();
    if (!served) outcome_ = served;
  }

  Task<Result<>> watch(std::int64_t run) {
    std::size_t shown = 0;
    while (true) {
      const auto seen = queue_.changed().count();
      STOKER_CO_LET(record, co_await queue_.run(run));
      const auto is_queued = [](const queue::JobRecord& job) {
        return job.state == queue::JobState::queued;
      };
      if ((supervisor_.draining() || supervisor_.stopped()) &&
          std::ranges::any_of(record.jobs, is_queued)) {
        STOKER_CO_TRY(co_await queue_.cancel_queued(run, stop_reason_));
      }
      // One slot runs jobs in order, so they are shown in order. Otherwise their lines mix.
      for (; shown < record.jobs.size(); ++shown) {
        if (supervisor_.slots() > 1) {
          tasks_.spawn(show(record.jobs[shown]));
        } else if (is_queued(record.jobs[shown])) {
          break;
        } else {
          co_await show(record.jobs[shown]);
        }
      }
      if (record.conclusion) co_return success();
      co_await queue_.changed().wait_past(seen);
    }
  }

  Task<> show(queue::JobRecord job) {
    const auto prefix = supervisor_.slots() > 1 ? concat("[", printable(job.name), "] ") : "";
    const daemon::LogSink sink = [&](std::string_view lines) { return write(prefix, lines); };
    const auto streamed = co_await daemon::stream_log(queue_, supervisor_, job.number, true, sink);
    if (!streamed && !supervisor_.stopped()) outcome_ = streamed;
  }

  // On a thread of its own, so that a slow terminal holds up neither the jobs nor Ctrl-C.
  Task<bool> write(std::string_view prefix, std::string_view lines) {
    if (lines.empty()) co_return terminal_open_;
    const auto written = co_await terminal_.run([&] {
      if (prefix.empty()) return platform::write_output(lines);
      lines.remove_suffix(1);
      return platform::write_output(
          concat(prefix, replace_all(lines, "\n", concat("\n", prefix)), "\n"));
    });
    if (!written && std::exchange(terminal_open_, false)) {
      outcome_ = written.error().during("the run was cancelled");
      interrupt("The run's output was closed.");
    }
    co_return terminal_open_;
  }

  queue::LocalQueue& queue_;
  Path scratch_;
  daemon::Supervisor supervisor_;
  platform::StopSignals signals_;
  TaskGroup tasks_;
  BlockingThread terminal_;
  bool terminal_open_ = true;
  int interruptions_ = 0;
  std::string stop_reason_;
  Result<> outcome_;
};

Result<int> run_workflow(const Arguments& arguments) {
  EventLoop loop;
  STOKER_LET(settings, settings_of(arguments));
  STOKER_LET(submission, submission_of(arguments, loop));
  STOKER_LET(files, RunFiles::prepare(arguments));
  STOKER_LET(queue, queue::LocalQueue::open({}));
  STOKER_LET(scratch, platform::make_temporary_directory("stoker-"));

  // Only the caches are kept from run to run, and those only if there is a place for them.
  auto& worker = settings.worker;
  worker.work_directory = (scratch / "_work").string();
  const bool keeps_tools = platform::make_private_directory(settings.directory) &&
                           platform::make_directory(worker.tool_cache);
  if (!keeps_tools && !platform::is_folder(worker.tool_cache))
    worker.tool_cache = (scratch / "_tool").string();
  if (!platform::make_private_directory(worker.cache_directory))
    worker.cache_directory = (scratch / "_cache").string();

  ForegroundRun foreground(loop, *queue, settings, scratch);
  auto exit_code = loop.run(foreground.run(std::move(submission), files));
  if (const auto removed = platform::remove_tree(scratch); !removed) {
    platform::write_error(concat("warning: ", removed.error().one_line(), "\n"));
  }
  return exit_code;
}

}  // namespace

Command run_command() {
  auto options = submission_options();
  for (const auto& more : {RunFiles::options(), setting_options(false)}) {
    options.insert(options.end(), more.begin(), more.end());
  }
  return {"run", "Run a workflow now, with its logs on the terminal", "FILE", std::move(options),
          run_workflow};
}

}  // namespace stoker::cli
