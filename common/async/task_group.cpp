#include "common/async/task_group.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <stdexcept>

namespace stoker {
namespace {

[[noreturn]] void report_abandoned_tasks() {
  throw std::logic_error("a TaskGroup was destroyed under its tasks");
}

}  // namespace

TaskGroup::~TaskGroup() {
  // Under an exception, that is the bug to report.
  if (running_ > 0 && std::uncaught_exceptions() == 0) report_abandoned_tasks();
}

void TaskGroup::spawn(Task<> task) {
  ++running_;
  asio::co_spawn(loop_.context(), std::move(task), [this](const std::exception_ptr& bug) {
    if (bug) std::rethrow_exception(bug);
    --running_;
    ended_.notify();
  });
}

Task<> TaskGroup::join(Deadline deadline) {
  while (running_ > 0 && Clock::now() < deadline) co_await ended_.wait(deadline);
}

Task<> TaskGroup::cancel() {
  stop_.request_stop();
  co_await join();
}

}  // namespace stoker
