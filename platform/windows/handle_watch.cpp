#include "platform/windows/handle_watch.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/windows/object_handle.hpp>

namespace stoker::platform {

struct HandleWatch::State : std::enable_shared_from_this<State> {
  State(boost::asio::io_context& context, Handle watched, Times how_often,
        std::function<void()> handler)
      : handle(context, watched.release()), times(how_often), on_signal(std::move(handler)) {}

  void wait() {
    handle.async_wait([weak = weak_from_this()](const boost::system::error_code& error) {
      const auto self = weak.lock();
      if (error || !self) return;
      self->on_signal();
      if (self->times == Times::always) self->wait();
    });
  }

  boost::asio::windows::object_handle handle;
  Times times;
  std::function<void()> on_signal;
};

HandleWatch::HandleWatch(boost::asio::io_context& context, Handle handle, Times times,
                         std::function<void()> on_signal)
    : state_(std::make_shared<State>(context, std::move(handle), times, std::move(on_signal))) {
  state_->wait();
}

}  // namespace stoker::platform
