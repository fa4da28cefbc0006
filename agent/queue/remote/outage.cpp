#include "agent/queue/remote/outage.hpp"

#include <algorithm>
#include <utility>

#include "common/text/text.hpp"

namespace stoker::queue::remote {

using namespace std::chrono_literals;

Outage::Outage(Duration refusal_timeout)
    : refusal_timeout_(refusal_timeout), quick_(250ms, 30s), slow_(2s, 2min) {}

Outage::Verdict Outage::fail(const Failure& failure, Deadline now, std::string_view retry_after) {
  const auto& message = failure.error.message;
  const auto cause = message.substr(0, message.rfind(", request "));  // Each try has its own id.
  const bool is_news = std::exchange(cause_, cause) != cause;
  trouble_ = failure.error.one_line();
  if (failure.kind == Failure::Kind::passing) {
    last_try_.reset();
    return {quick_.next(retry_after), is_news};
  }
  if (!last_try_) last_try_ = now + refusal_timeout_;
  if (failure.kind == Failure::Kind::dismissal || now >= *last_try_) return {std::nullopt, is_news};
  trouble_ += concat(" In case the server is mistaken, stoker tries again for ",
                     format_duration(refusal_timeout_), " (refusal_timeout).");
  return {std::min(slow_.next(retry_after), std::chrono::ceil<Duration>(*last_try_ - now)),
          is_news};
}

bool Outage::end() {
  last_try_.reset();
  cause_.clear();
  return !std::exchange(trouble_, {}).empty();
}

void Outage::reset_pauses() {
  quick_.reset();
  slow_.reset();
}

}  // namespace stoker::queue::remote
