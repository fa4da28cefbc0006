#pragma once

#include "agent/executor/fresh/layout.hpp"

namespace stoker::executor::fresh {

struct HomeWishes {
  const WorkOrder& order;
  const std::vector<Path>& hidden;
  Path own_folder;
  Path lasting;  // Gets a folder for each of `warm_paths`.
  bool leaves_nothing = false;
};

// Adds the toolchains, what hides `wishes.hidden`, the home and the warm paths, in that order.
Result<> add_home(const HomeWishes& wishes, const Environment& runners, Layout& layout);

}  // namespace stoker::executor::fresh
