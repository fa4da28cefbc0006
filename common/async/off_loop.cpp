#include "common/async/off_loop.hpp"

#include <boost/asio/post.hpp>
#include <thread>

namespace stoker::detail {

Task<> call_on_a_thread(const std::function<void()>& work) {
  const auto executor = co_await asio::this_coro::executor;
  Notifier done;
  std::exception_ptr bug;
  const std::jthread thread([&] {
    try {
      work();
    } catch (...) {
      bug = std::current_exception();
    }
    asio::post(executor, [&done] { done.notify(); });
  });
  co_await done.wait_past(0);
  if (bug) std::rethrow_exception(bug);
}

}  // namespace stoker::detail
