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
  auto& entry = entries_.emplace_back();
  entry.running = runner_.make(std::move(own_frame), step, Stage::main, log);
  const auto settled = co_await runner_.settle_without_running(*entry.running);
  if (!settled) {
    tasks_.spawn(run(entry, work));
    co_return Conclusion::success;
  }
  end(entry, *settled);
  co_return cover(entry);  // A faulty `env` or `if` counts at once, as it does for any step.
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
  end(entry, conclusion);
}

void BackgroundSteps::end(Entry& entry, Conclusion conclusion) {
  entry.conclusion = conclusion;
  entry.running->log.end(conclusion);
  changed_.notify();
}

std::vector<BackgroundSteps::Entry*> BackgroundSteps::targets_of(const Step& control) {
  std::vector<Entry*> targets;
  for (auto& entry : entries_) {
    if (control.control == Control::wait_all ? !entry.is_covered
                                             : names(control, entry.running->definition))
      targets.push_back(&entry);
  }
  return targets;
}

Task<> BackgroundSteps::wait_for(const std::vector<Entry*>& entries, Deadline deadline) {
  for (const auto* entry : entries) {
    while (!entry->conclusion && Clock::now() < deadline) co_await changed_.wait(deadline);
  }
}

// Gives what the step means for the one that waits for it.
Conclusion BackgroundSteps::cover(Entry& entry) {
  if (!entry.conclusion) return Conclusion::success;  // It was cancelled, and is slow to end.
  if (!std::exchange(entry.is_covered, true)) {
    auto& step = *entry.running;
    step.effects.reveal(*step.frame->steps, step.definition.id);
    if (entry.conclusion == Conclusion::failure) on_failure_(step.log);
  }
  const bool was_wanted = entry.conclusion == Conclusion::cancelled &&
                          entry.running->frame->background->cancelled.stop_requested();
  return was_wanted ? Conclusion::success : *entry.conclusion;
}

Task<Result<Conclusion>> BackgroundSteps::control(ActiveStep& step) {
  const auto kind = step.definition.control;
  const auto targets = targets_of(step.definition);
  Strings step_names;
  for (const auto* entry : targets) step_names.push_back(entry->running->log.name());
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
    worst = worse_of(worst, cover(*entry));
    step.log.info(concat("  ", entry->running->log.name(), ": ",
                         word_for(entry->conclusion.value_or(Conclusion::cancelled))));
  }
  co_return kind == Control::cancel ? Conclusion::success : worst;
}

Task<Conclusion> BackgroundSteps::finish() {
  co_await tasks_.join();
  bool all_is_well = true;
  for (auto& entry : entries_) all_is_well = cover(entry) != Conclusion::failure && all_is_well;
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
