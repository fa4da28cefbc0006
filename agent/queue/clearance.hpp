#pragma once

#include <functional>
#include <utility>

namespace stoker::queue {

// A queue's word that a job which it has handed out is surely this runner's, so that code may run.
// It cannot be taken back: a job that is lost later is cancelled.
class Clearance {
 public:
  void grant() {
    if (!std::exchange(is_granted_, true) && on_grant_) on_grant_();
  }
  [[nodiscard]] bool is_granted() const { return is_granted_; }
  // For the one who passes it on to the worker. An empty handler ends that.
  void on_grant(std::function<void()> handler) { on_grant_ = std::move(handler); }

 private:
  bool is_granted_ = false;
  std::function<void()> on_grant_;
};

}  // namespace stoker::queue
