#pragma once

#include "agent/fetch/context.hpp"
#include "agent/worker/step/running_step.hpp"
#include "common/async/task_group.hpp"

namespace stoker::worker {

// Fetches code and tools as a part of a step: logged, and ended with it.
class StepTools final : public fetch::ProgramRunner {
 public:
  explicit StepTools(RunningStep& step);

  [[nodiscard]] const fetch::Context& context() const { return context_; }

  // Whatever uses the context must run inside this, which triggers its stop if the step must stop.
  template <class T>
  Task<T> watching(Task<T> work) {
    TaskGroup watcher(step_.job.loop);
    is_watching_ = true;
    watcher.spawn(watch());
    auto result = co_await std::move(work);
    is_watching_ = false;
    step_.job.cancellation.changed().notify();
    co_await watcher.join();
    co_return result;
  }

  [[nodiscard]] std::optional<Path> find(std::string_view program) const override;
  [[nodiscard]] std::optional<Path> find_for_runner(std::string_view program) const override;
  [[nodiscard]] std::string variable(std::string_view name) const override;
  void say(std::string_view line) override { step_.log.info(line); }

 private:
  Task<> watch();
  [[nodiscard]] bool heeds_job() const;
  [[nodiscard]] StringMap environment_with(const StringMap& additions) const;
  Task<Result<int>> execute(platform::Command command, fetch::Echo echo,
                            const platform::OutputHandler& on_output) override;

  RunningStep& step_;
  http::Client client_;
  StopToken stop_;
  fetch::Context context_;
  bool is_watching_ = false;
};

}  // namespace stoker::worker
