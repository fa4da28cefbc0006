#include "common/abort.hpp"

namespace stoker {

Abort::Hook::Hook(Abort* abort, std::function<void()> on_abort)
    : abort_(abort), on_abort_(std::move(on_abort)) {
  if (abort_ == nullptr) return;
  abort_->hooks_.push_back(this);
  if (abort_->triggered_) on_abort_();
}

Abort::Hook::~Hook() {
  if (abort_ != nullptr) abort_->hooks_.remove(this);
}

void Abort::trigger() {
  if (std::exchange(triggered_, true)) return;
  for (const auto* hook : hooks_) hook->on_abort_();
  woken_.notify();
}

Task<bool> Abort::sleep(Duration duration) {
  if (!triggered_) co_await woken_.wait(after(duration));
  co_return !triggered_;
}

}  // namespace stoker
