#include "platform/doorbell.hpp"

#include "common/async/task.hpp"
#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/windows/handle_watch.hpp"
#include "platform/windows/security.hpp"

namespace stoker::platform {
namespace {

constexpr std::size_t kNameBytes = 16;

class NamedEvent final : public Doorbell {
 public:
  NamedEvent(EventLoop& loop, Handle event) : loop_(loop), event_(std::move(event)) {}

  void ring() override { ::SetEvent(event_.get()); }

  void listen(std::function<void()> on_ring) override {
    watch_ = {loop_.context(), event_.duplicate(), HandleWatch::Times::always, std::move(on_ring)};
  }

 private:
  EventLoop& loop_;
  Handle event_;
  HandleWatch watch_;
};

// The event's name is random and kept in the file, so that no other user can make it first. If both
// sides find the file empty, both append a name, and both take the first.
Result<std::string> name_in(const Path& path) {
  if (size_of(path) == 0) {
    STOKER_LET(file, File::open(path, File::Mode::append_private));
    STOKER_TRY(file.write(random_hex(kNameBytes)));
  }
  STOKER_LET(names, read_file(path, 8 * kNameBytes));
  return names.substr(0, 2 * kNameBytes);
}

}  // namespace

Result<std::unique_ptr<Doorbell>> Doorbell::open(EventLoop& loop, const Path& path) {
  STOKER_LET(name, name_in(path));
  // Global, because a later daemon may run in another session.
  const auto whole_name = widen(concat(R"(Global\stoker-)", name));
  Handle event(
      ::CreateEventExW(owner_only(), whole_name.c_str(), 0, EVENT_MODIFY_STATE | SYNCHRONIZE));
  if (!event) return file_error("open the event named in", path, last_error());
  return std::make_unique<NamedEvent>(loop, std::move(event));
}

}  // namespace stoker::platform
