#include "agent/daemon/log_relay.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

namespace stoker::daemon {

struct LogRelay::Backlog : std::enable_shared_from_this<Backlog> {
  struct Record {
    log::Level level;
    std::string message;
  };

  log::Mirror destination;
  std::size_t most_bytes = 0;
  std::mutex mutex;
  std::condition_variable emptied;
  std::deque<Record> records;
  std::size_t bytes = 0;
  std::size_t left_out = 0;  // They all came after the records.
  bool has_thread = false;
  bool is_closed = false;

  void add(log::Level level, std::string_view message) {
    const std::scoped_lock lock(mutex);
    if (is_closed) return;
    if (left_out > 0 || bytes >= most_bytes) {
      ++left_out;
    } else {
      records.push_back({level, std::string(message)});
      bytes += message.size();
    }
    if (std::exchange(has_thread, true)) return;
    try {
      // Nothing can interrupt its write, so nobody waits for it.
      std::thread([self = shared_from_this()] { self->pass_on(); }).detach();
    } catch (const std::system_error&) {
      has_thread = false;  // The next record tries again.
    }
  }

  Record take() {
    if (records.empty()) {
      const auto note = concat(std::exchange(left_out, 0),
                               " line(s) are left out here, because nobody was reading. "
                               "logs/stoker.log in the runner's folder has them.");
      return {log::Level::warning, log::record_of(log::Level::warning, note)};
    }
    auto first = std::move(records.front());
    records.pop_front();
    bytes -= first.message.size();
    return first;
  }

  void pass_on() {
    std::unique_lock lock(mutex);
    while (!is_closed && (!records.empty() || left_out > 0)) {
      const auto record = take();
      lock.unlock();
      destination(record.level, record.message);
      lock.lock();
    }
    has_thread = false;
    emptied.notify_all();
  }
};

LogRelay::LogRelay(log::Mirror destination, std::size_t most_bytes)
    : backlog_(std::make_shared<Backlog>()) {
  backlog_->destination = std::move(destination);
  backlog_->most_bytes = most_bytes;
}

LogRelay::~LogRelay() {
  flush();
  const std::scoped_lock lock(backlog_->mutex);
  backlog_->is_closed = true;
}

log::Mirror LogRelay::entrance() const {
  return std::bind_front(&Backlog::add, backlog_);
}

bool LogRelay::flush() {
  constexpr std::chrono::seconds kLongestWait(2);
  std::unique_lock lock(backlog_->mutex);
  return backlog_->emptied.wait_for(lock, kLongestWait, [&] { return !backlog_->has_thread; });
}

}  // namespace stoker::daemon
