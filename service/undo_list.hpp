#pragma once

#include <functional>
#include <vector>

#include "platform/files.hpp"

namespace stoker::service {

// Takes back each noted step, last first, unless it is told to keep them.
class UndoList {
 public:
  UndoList() = default;
  UndoList(const UndoList&) = delete;
  UndoList& operator=(const UndoList&) = delete;
  ~UndoList() {
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

  void add(std::function<void()> undo) { steps_.push_back(std::move(undo)); }

  // Call it before `folder` is made. Its parents go too, if they are not there yet.
  void add_removal_if_new(Path folder) {
    if (platform::path_exists(folder) || platform::is_link(folder)) return;
    while (folder.parent_path().has_relative_path() &&
           !platform::path_exists(folder.parent_path()) &&
           !platform::is_link(folder.parent_path())) {
      folder = folder.parent_path();
    }
    add([folder] { static_cast<void>(platform::remove_tree(folder)); });
  }

  void keep() { steps_.clear(); }

 private:
  std::vector<std::function<void()>> steps_;
};

}  // namespace stoker::service
