#include "common/async/off_loop.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/system/system_error.hpp>
#include <vector>

namespace stoker::detail {
namespace {

// Starting a thread costs more than most calls do, so a loop keeps a few for its next ones.
class SpareThreads final : public asio::execution_context::service {
 public:
  using Thread = std::unique_ptr<asio::thread_pool>;
  using key_type = SpareThreads;  // NOLINT(readability-identifier-naming): Asio's name.

  explicit SpareThreads(asio::execution_context& loop) : service(loop) {}

  // None if the system refuses one, as when a job has reached its process_limit.
  Thread take() {
    if (spares_.empty()) return start_thread();
    auto thread = std::move(spares_.back());
    spares_.pop_back();
    return thread;
  }

  void give_back(Thread thread) {
    if (spares_.size() < kMostSpares) spares_.push_back(std::move(thread));
  }

 private:
  static constexpr std::size_t kMostSpares = 2;

  static Thread start_thread() {
    try {
      return std::make_unique<asio::thread_pool>(1);
    } catch (const boost::system::system_error&) {
      return nullptr;
    }
  }

  void shutdown() override { spares_.clear(); }

  std::vector<Thread> spares_;
};

}  // namespace

Task<> call_on_a_thread(const std::function<void()>& work) {
  const auto executor = co_await asio::this_coro::executor;
  auto& spares = asio::use_service<SpareThreads>(asio::query(executor, asio::execution::context));
  Notifier done;
  std::exception_ptr bug;
  auto thread = spares.take();
  if (!thread) co_return work();
  asio::post(*thread, [&work, &bug, &done, executor] {
    try {
      work();
    } catch (...) {
      bug = std::current_exception();
    }
    asio::post(executor, [&done] { done.notify(); });
  });
  co_await done.wait_past(0);
  spares.give_back(std::move(thread));
  if (bug) std::rethrow_exception(bug);
}

}  // namespace stoker::detail
