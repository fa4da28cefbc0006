#include "agent/journal/writer.hpp"

#include <algorithm>

namespace stoker::journal {
namespace {

// Short lines grow thirtyfold with their timestamps, so one read from a pipe can be a lot.
constexpr std::size_t kFlushFrom = std::size_t{256} * 1024;

}  // namespace

Result<Writer> Writer::open(const JobFolder& folder, std::function<void()> on_pending) {
  STOKER_LET(spool, Spool::open(folder));
  return Writer(folder, std::move(spool), std::move(on_pending));
}

Writer::Writer(JobFolder folder, Spool spool, std::function<void()> on_pending)
    : folder_(std::move(folder)), spool_(std::move(spool)), on_pending_(std::move(on_pending)) {}

std::string_view Writer::timestamp() {
  if (!held_timestamp_.empty()) return held_timestamp_;
  latest_ = std::max(latest_, WallClock::now());  // The clock may be set back; the log is not.
  return formatter_.format(latest_);
}

void Writer::note_pending() {
  if (!std::exchange(pending_, true)) on_pending_();
  if (log_buffer_.size() >= kFlushFrom) write_out();
}

void Writer::log(std::string_view tag, std::string_view text) {
  std::size_t hidden = 0;
  log(tag, Line{.text = text}, hidden);
}

void Writer::log(std::string_view tag, const Line& line, std::size_t& hidden) {
  auto text = line.text;
  auto length = text.size();
  if (!line.following.empty() || find_invalid_utf8(text) != std::string_view::npos) {
    repaired_.clear();
    append_valid_utf8(repaired_, line.text);
    length = repaired_.size();
    append_valid_utf8(repaired_, line.following);
    text = repaired_;
  }
  log_buffer_ += timestamp();
  log_buffer_ += ' ';
  log_buffer_ += tag;
  hidden = masker_.append_masked(log_buffer_, text, length, hidden);
  log_buffer_ += '\n';

  note_pending();
}

// A step's bounds are written before any later byte of the log, so a reader that has measured the
// log and then read the events knows whose each of those bytes is.
void Writer::record(Happening what) {
  const auto* began = std::get_if<StepBegan>(&what);
  const auto* resumed = std::get_if<StepResumed>(&what);
  if (began != nullptr) speaker_ = began->step;
  if (resumed != nullptr) speaker_ = resumed->step;
  const bool is_bound =
      began != nullptr || resumed != nullptr || std::holds_alternative<StepEnded>(what);
  const Event event{std::string(timestamp()), log_size(), std::move(what)};
  event_buffer_.append(encode(event)).append("\n");
  if (is_bound) write_out();
  note_pending();
}

// The log goes first, so that no event ever points past its end.
void Writer::write_out() {
  spool_.append(Spool::Part::log, log_buffer_);
  spool_.append(Spool::Part::events, event_buffer_);
  log_buffer_.clear();
  event_buffer_.clear();
}

void Writer::pass_on() {
  spool_.try_backlog();
  write_out();
  pending_ = false;
}

Result<> Writer::flush() {
  pass_on();
  spool_.wait_out_backlog();
  if (const auto& failure = spool_.failure()) return *failure;
  return success();
}

Result<> Writer::end(JobResult result) {
  record(JobEnded{std::move(result)});
  const auto flushed = flush();
  if (flushed) return success();
  const JobResult failed{.conclusion = Conclusion::failure, .reason = flushed.error().one_line()};
  const Event last{std::string(timestamp()), spool_.stored_log_size(), JobEnded{failed}};
  return spool_.append_last_event(encode(last)) ? success() : flushed;
}

}  // namespace stoker::journal
