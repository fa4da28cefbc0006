#pragma once

#include <list>

#include "common/async.hpp"

namespace stoker {

// Ends waits and network calls that are no longer wanted. Once it is triggered, it stays so.
class Abort {
 public:
  // While it lives, `on_abort` is called when `abort` is triggered, or at once if it has been.
  class Hook {
   public:
    Hook(Abort* abort, std::function<void()> on_abort);
    Hook(const Hook&) = delete;
    Hook& operator=(const Hook&) = delete;
    ~Hook();

   private:
    friend Abort;
    Abort* abort_;  // May be null.
    std::function<void()> on_abort_;
  };

  void trigger();
  [[nodiscard]] bool triggered() const { return triggered_; }
  // False if it was cut short.
  Task<bool> sleep(Duration duration);

 private:
  bool triggered_ = false;
  std::list<Hook*> hooks_;
  Notifier woken_;
};

}  // namespace stoker
