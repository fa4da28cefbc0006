#pragma once

#include <list>

#include "agent/cli/command.hpp"
#include "agent/cli/event/needs.hpp"
#include "agent/cli/event/prediction.hpp"

namespace stoker::cli {

// --head, --ref and --base.
std::vector<Option> prediction_options();

// Works out the event, and takes the snapshot, once for all the workflows of a command.
class Predictor {
 public:
  // All three must outlive it. With `is_for_daemon`, snapshots are made to outlast this process.
  Predictor(const Arguments& arguments, EventLoop& loop, fetch::SilentRunner& runner,
            fetch::Project project, bool is_for_daemon);
  ~Predictor();

  // If another project of this runner has its folder's name, it has a name of its own here.
  [[nodiscard]] const fetch::Project& project() const { return project_; }
  [[nodiscard]] bool is_for_daemon() const { return is_for_daemon_; }
  Result<Prediction> predict(const LocalEvent& event, const Needs& needs);
  // The `text` of a workflow's file, or under --head the committed one: nothing for a new file.
  std::optional<std::string> text_to_run(const Path& file, std::string text);

 private:
  struct Draft;

  Result<Draft*> draft_for(const LocalEvent& event, const Needs& needs);
  Result<> make_folder(Draft& draft) const;
  Result<> work_out_push(Draft& draft);
  Result<> add_snapshot(Draft& draft, const Needs& needs);
  [[nodiscard]] Strings private_paths() const;

  const Arguments& arguments_;
  EventLoop& loop_;
  fetch::SilentRunner& runner_;
  fetch::Project project_;
  bool is_for_daemon_;
  std::optional<fetch::Clone> clone_;
  std::list<Draft> drafts_;
};

}  // namespace stoker::cli
