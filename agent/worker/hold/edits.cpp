#include "agent/worker/hold/edits.hpp"

#include <algorithm>

#include "agent/fetch/project/edits.hpp"
#include "agent/worker/hold/workflow_file.hpp"
#include "agent/workflow/workflow.hpp"

namespace stoker::worker {
namespace {

Strings ids_of(const std::vector<Step>& steps) {
  Strings ids;
  for (const auto& step : steps) ids.push_back(step.id);
  return ids;
}

// An id that is made up counts the steps before it, so it may be another step's by now.
Step counterpart_of(const ActiveStep& failed, const Strings& earlier_ids,
                    const std::vector<Step>& steps, const Edits::Say& say) {
  const auto& old = failed.definition;
  const bool is_same_list = ids_of(steps) == earlier_ids;
  const auto found = std::ranges::find(steps, old.id, &Step::id);
  const bool is_known = found != steps.end() && (is_same_list || old.has_own_id()) &&
                        !found->is_background && found->control == Step::Control::none;
  if (!is_known || !is_same_list) {
    const auto note =
        concat("The list of steps in ", failed.frame->file, " has changed, which takes a new run.",
               is_known ? "" : " This step runs as it was written before.");
    failed.log.info(note);
    say(note);
  }
  return is_known ? *found : old;
}

}  // namespace

Task<Result<Step>> Edits::read_again(const ActiveStep& failed, const Say& say, StopToken& stop) {
  const auto& frame = *failed.frame;
  if (failed.stage != Stage::main) co_return failed.definition;
  if (frame.is_composite()) {
    STOKER_CO_LET(reference, parse_action_reference(frame.uses));
    STOKER_CO_LET(action, library_.load(reference));
    co_return counterpart_of(failed, frame.step_ids, action.definition.steps, say);
  }
  STOKER_CO_LET(text, co_await workflow_as_it_is_now(job_, gateway_, stop));
  if (!text) co_return failed.definition;
  using workflow::Dialect;
  const auto dialect = job_.allows_loose_actions ? Dialect::gitea : Dialect::github;
  STOKER_CO_LET(read, workflow::read_workflow(*text, job_.file, dialect));
  const auto id = job_.contexts["github"]["job"].to_string();
  const auto own = std::ranges::find(read.jobs, id, &workflow::JobDefinition::id);
  const auto steps = own == read.jobs.end() ? std::vector<Step>() : own->steps;
  co_return counterpart_of(failed, ids_of(job_.steps), steps, say);
}

Task<Result<Step>> Edits::take_in_as(ActiveStep& own, const ActiveStep& failed, const Say& say) {
  if (!job_.working_tree.empty()) {
    co_await supplies_.programs.executor().reclaim_workspace(own.log);
    const StepTools tools(own, supplies_);
    STOKER_CO_LET(count, co_await fetch::take_in_edits(tools.context(), job_));
    if (count > 0) say(concat("Took in your edits to ", count, " path(s)."));
  }
  STOKER_CO_LET(step, co_await read_again(failed, say, own.stop.token()));
  const std::vector steps(1, step);
  STOKER_CO_TRY(co_await library_.fetch_for(own, steps));
  co_return step;
}

Task<Result<Step>> Edits::take_in(const ActiveStep& failed, const Say& say, StopToken& stop) {
  if (failed.definition.control != Step::Control::none) {
    co_return input_error("a step that ran in the background cannot be run again",
                          "Look around with \"stoker shell\", and then \"stoker continue\".");
  }
  const auto own = runner_.make_own(Stage::main, failed.log);
  own->stop.follow(stop);
  auto edited = co_await take_in_as(*own, failed, say);
  co_await own->stop.finish();
  co_return edited;
}

}  // namespace stoker::worker
