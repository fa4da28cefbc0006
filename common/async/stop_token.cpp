#include "common/async/stop_token.hpp"

namespace stoker {

StopCallback::StopCallback(StopToken* token, std::function<void()> on_stop)
    : token_(token), on_stop_(std::move(on_stop)) {
  if (token_ == nullptr) return;
  if (token_->stop_requested()) {
    on_stop_();
  } else {
    token_->callbacks_.push_back(this);
  }
}

StopCallback::~StopCallback() {
  if (token_ != nullptr) token_->callbacks_.remove(this);
}

StopToken::StopToken(StopToken* parent) : on_parent_(parent, [this] { request_stop(); }) {}

void StopToken::request_stop() {
  if (requested_.exchange(true)) return;
  while (!callbacks_.empty()) {  // One may destroy another.
    const auto* callback = callbacks_.front();
    callbacks_.pop_front();
    callback->on_stop_();
  }
  woken_.notify();
}

Task<bool> StopToken::sleep(Duration duration) {
  co_await wait(after(duration));
  co_return !stop_requested();
}

Task<> StopToken::wait(Deadline deadline) {
  if (!stop_requested()) co_await woken_.wait(deadline);
}

}  // namespace stoker
