#include "agent/worker/job/background_steps.hpp"

#include <algorithm>

namespace stoker::worker {
namespace {

using Control = Step::Control;

bool names(const Step& control, const Step& other) {
  return std::ranges::any_of(control.targets,
                             [&](const auto& id) { return equals_ignoring_case(id, other.id); });
}

// These lines and words are the official runner's.
std::string opening_line(Control control, const Strings& step_names) {
  const auto listed = step_names.empty() ? "(none)" : join(step_names, ", ");
  if (control == Control::cancel) return concat("Cancelling background step(s): ", listed);
  if (control == Control::wait)
    return concat("Waiting for background step(s) to complete: ", listed);
  if (step_names.empty()) return "No background steps remaining to wait for.";
  return concat("Waiting for all background step(s) to complete: ", listed);
}

std::string_view closing_line(Control control) {
  if (control == Control::cancel) return "Finished cancelling background step(s).";
  return control == Control::wait ? "Finished waiting for background step(s)."
                                  : "Finished waiting for all background step(s).";
}

std::string_view word_for(Conclusion conclusion) {
  constexpr std::array kWords{"Succeeded", "Failed", "Canceled", "Skipped"};
  return kWords.at(static_cast<std::size_t>(conclusion));
}

}  // namespace

Task<Conclusion> BackgroundSteps::start(const Frame& frame, const Step& step, StepLog& log,
                                        const StepWork& work) {
  auto own_frame = std::make_shared<Frame>(frame);
  own_frame->background = std::make_shared<Background>();
  auto running = runner_.make(std::move(own_frame), step, Stage::main, log);
  const auto settled = co_await runner_.settle_without_running(*running);
  if (!settled) {
    auto& entry = entries_.emplace_back();
    entry.running = std::move(running);
    tasks_.spawn(run(entry, work));
    co_return Conclusion::success;
  }
  // No step can wait for one that never began, so it is never entered in `steps`. A faulty `env`
  // or `if` counts at once, as it does for any step.
  if (settled == Conclusion::failure) on_failure_(log);
  log.end(*settled);
  co_return *settled;
}

Task<> BackgroundSteps::run(Entry& entry, const StepWork& work) {
  auto& step = *entry.running;
  auto& stop = step.stop.token();
  const StopCallback wake(&stop, [this] { changed_.notify(); });
  while (busy_ >= order_.job.most_background_steps && !stop.stop_requested())
    co_await changed_.wait();
  ++busy_;
  const auto conclusion = co_await runner_.run_due(step, work);
  --busy_;
  entry.conclusion = conclusion;
  step.log.end(conclusion);
  changed_.notify();
}

BackgroundSteps::Entry* BackgroundSteps::entry_for(std::string_view id) {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return equals_ignoring_case(entry.running->definition.id, id);
  });
  return found == entries_.end() ? nullptr : &*found;
}

// In the order in which the step names them, which decides whose variables win.
std::vector<BackgroundSteps::Entry*> BackgroundSteps::targets_of(const Step& control,
                                                                 Strings& step_names) {
  auto ids = control.targets;
  for (const auto& entry : entries_) {
    if (control.control == Control::wait_all && !entry.is_covered)
      ids.push_back(entry.running->definition.id);
  }
  std::vector<Entry*> targets;
  for (const auto& id : ids) {
    auto* entry = entry_for(id);
    step_names.push_back(entry != nullptr ? entry->running->log.name() : id);
    if (entry != nullptr) targets.push_back(entry);
  }
  return targets;
}

Task<> BackgroundSteps::wait_for(const std::vector<Entry*>& entries, Deadline deadline) {
  for (const auto* entry : entries) {
    while (!entry->conclusion && Clock::now() < deadline) co_await changed_.wait(deadline);
  }
}

// As under the official runner, each step that names it sets its variables again.
void BackgroundSteps::cover(Entry& entry) {
  if (!entry.conclusion) return;  // It was cancelled, and is slow to end.
  auto& step = *entry.running;
  step.effects.reveal(*step.frame->steps, step.definition.id);
  if (!std::exchange(entry.is_covered, true) && entry.conclusion == Conclusion::failure)
    on_failure_(step.log);
}

Task<Result<Conclusion>> BackgroundSteps::control(ActiveStep& step) {
  const auto kind = step.definition.control;
  Strings step_names;
  const auto targets = targets_of(step.definition, step_names);
  step.log.info(opening_line(kind, step_names));

  auto deadline = kNever;
  if (kind == Control::cancel) {
    for (auto* entry : targets) entry->running->frame->background->cancelled.request_stop();
    deadline = after(order_.settings.cancel_grace);
  }
  co_await wait_for(targets, deadline);

  step.log.info(closing_line(kind));
  auto worst = Conclusion::success;
  for (auto* entry : targets) {
    cover(*entry);
    const auto conclusion = entry->conclusion.value_or(Conclusion::cancelled);
    worst = worse_of(worst, conclusion);
    step.log.info(concat("  ", entry->running->log.name(), ": ", word_for(conclusion)));
  }
  co_return kind == Control::cancel ? Conclusion::success : worst;
}

Task<Conclusion> BackgroundSteps::finish() {
  co_await tasks_.join();
  bool all_is_well = true;
  for (auto& entry : entries_) {
    if (!entry.is_covered) cover(entry);
    all_is_well = all_is_well && entry.conclusion != Conclusion::failure;
  }
  co_return all_is_well ? Conclusion::success : Conclusion::failure;
}

std::optional<Step> closing_wait_for(const std::vector<Step>& steps) {
  std::vector<const Step*> uncovered;
  for (const auto& step : steps) {
    if (step.is_background) uncovered.push_back(&step);
    std::erase_if(uncovered, [&](const Step* other) {
      return step.control == Control::wait_all || names(step, *other);
    });
  }
  if (uncovered.empty()) return std::nullopt;
  return Step{.id = "__implicit_wait_all",
              .name = Template::literal("Wait for all background steps"),
              .condition = Template::expression("always()"),
              .control = Control::wait_all};
}

}  // namespace stoker::worker
