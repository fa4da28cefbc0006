#pragma once

#include "agent/fetch/context.hpp"
#include "agent/worker/step/step_programs.hpp"

namespace stoker::worker {

// What a job has for bringing code and tools to this machine.
struct Supplies {
  EventLoop& loop;
  const WorkerSettings& settings;
  const Environment& runners;
  StepPrograms& programs;
  fetch::Supplier& supplier;
  fetch::Cache& cache;
};

// Fetches code and tools as a part of a step: logged, and ended with it.
class StepTools final : public fetch::ProgramRunner {
 public:
  StepTools(ActiveStep& step, const Supplies& supplies);

  [[nodiscard]] const fetch::Context& context() const { return context_; }

  [[nodiscard]] std::optional<Path> find(std::string_view program) const override;
  [[nodiscard]] std::optional<Path> find_for_runner(std::string_view program) const override;
  [[nodiscard]] std::string variable(std::string_view name) const override;
  void say(std::string_view line) override { step_.log.info(line); }
  [[nodiscard]] bool has_job_container() const override;

 private:
  [[nodiscard]] bool heeds_job() const;
  [[nodiscard]] Environment environment_with(const StringMap& additions) const;
  Task<Result<int>> execute(platform::Command command, fetch::Echo echo,
                            const platform::OutputHandler& on_output) override;
  Task<Result<int>> execute_as_step(platform::Command command, fetch::Echo echo,
                                    const platform::OutputHandler& on_output) override;
  Task<Result<int>> watch(const Execution& execution, fetch::Echo echo,
                          const platform::OutputHandler& on_output);

  ActiveStep& step_;
  const Supplies& supplies_;
  http::Client client_;
  fetch::Context context_;
};

}  // namespace stoker::worker
