#include "platform/doorbell.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include "common/async/task.hpp"
#include "platform/files.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::platform {
namespace {

struct Listener : std::enable_shared_from_this<Listener> {
  Listener(EventLoop& loop, int descriptor, std::function<void()> handler)
      : fifo(loop.context(), descriptor), on_ring(std::move(handler)) {}

  void wait() {
    const auto heard = [weak = weak_from_this()](const boost::system::error_code& error, size_t) {
      const auto self = weak.lock();
      if (error || !self) return;
      self->on_ring();
      self->wait();
    };
    fifo.async_read_some(asio::buffer(rings), heard);
  }

  asio::posix::stream_descriptor fifo;
  std::function<void()> on_ring;
  std::array<char, 256> rings{};
};

class Fifo final : public Doorbell {
 public:
  Fifo(EventLoop& loop, Descriptor fifo) : loop_(loop), fifo_(std::move(fifo)) {}

  void ring() override {
    // A full FIFO refuses the byte, but then the bell is ringing already.
    [[maybe_unused]] const auto written = ::write(fifo_.get(), "!", 1);
  }

  void listen(std::function<void()> on_ring) override {
    listener_ = std::make_shared<Listener>(loop_, fifo_.release(), std::move(on_ring));
    listener_->wait();
  }

 private:
  EventLoop& loop_;
  Descriptor fifo_;  // Only a listener's is known to the loop, so a ringer does not wake itself.
  std::shared_ptr<Listener> listener_;
};

}  // namespace

Result<std::unique_ptr<Doorbell>> Doorbell::open(EventLoop& loop, const Path& path) {
  if (::mkfifo(path.c_str(), 0600) != 0 && errno != EEXIST) {
    return file_error("create", path, last_error());
  }
  // Open both ways, it neither blocks nor ends when the other side is away.
  Descriptor fifo(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW));
  if (!fifo) return file_error("open", path, last_error());
  return std::make_unique<Fifo>(loop, std::move(fifo));
}

}  // namespace stoker::platform
