#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "agent/cli/command.hpp"
#include "agent/journal/event.hpp"
#include "common/async/stop_token.hpp"

namespace stoker::cli {

// Asks the user of "stoker run" what to do with each job that is held, one job at a time.
class HoldOffer {
 public:
  // Whether this run holds its jobs and asks, even without --hold-on-failure.
  static bool is_wanted(const Arguments& arguments);

  // `on_stop` ends the run.
  HoldOffer(EventLoop& loop, std::function<void()> on_stop)
      : loop_(loop), on_stop_(std::move(on_stop)) {}

  // By the job's id.
  void note(const std::string& job, const std::optional<journal::StepHeld>& hold);
  [[nodiscard]] bool is_due(const std::string& job) const { return unasked_.contains(job); }

  // Nothing else may be printed while an offer or its shell has the screen.
  Task<> wait_for_screen();
  // Right after wait_for_screen(). `clear` makes room on it. Returns when the hold has ended.
  Task<> make(std::string job, std::string name, const std::function<Task<bool>()>& clear);

 private:
  struct Held {
    journal::StepHeld hold;
    StopToken ended;
  };

  // False to ask again.
  Task<bool> act_on(char key, Held& held);

  EventLoop& loop_;
  std::function<void()> on_stop_;
  std::map<std::string, std::shared_ptr<Held>> unasked_;
  std::string asked_job_;
  std::shared_ptr<Held> asked_;  // While it has the screen.
  Notifier screen_is_free_;
};

}  // namespace stoker::cli
