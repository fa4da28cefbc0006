#include "platform/attached_process.hpp"

#include <array>
#include <utility>

namespace stoker::platform {
namespace {

class InputlessProcess final : public AttachedProcess {
 public:
  Result<> begin(EventLoop& loop, const Command& command, Notifier& changed) {
    const OutputHandler keep = [this, &changed](Stream stream, std::string_view bytes) {
      unread(stream) += bytes;
      changed.notify();
    };
    STOKER_LET(tree, ProcessTree::start(loop, command, keep, changed));
    tree_ = std::move(tree);
    return success();
  }

  [[nodiscard]] std::optional<int> exit_code() const override { return tree_->exit_code(); }

  std::string read(Stream stream) override {
    if (exit_code()) tree_->drain_output();
    return std::exchange(unread(stream), {});
  }

  std::size_t write(std::string_view bytes) override { return bytes.size(); }
  void close_input() override {}
  void resize(WindowSize /*window*/) override {}
  void hang_up() override { tree_->signal(Urgency::terminate); }
  void kill() override { tree_->signal(Urgency::kill); }

 private:
  std::string& unread(Stream stream) { return unread_.at(static_cast<std::size_t>(stream)); }

  std::array<std::string, 2> unread_;
  std::unique_ptr<ProcessTree> tree_;
};

}  // namespace

Result<std::unique_ptr<AttachedProcess>> AttachedProcess::start(
    EventLoop& loop, const Command& command, std::optional<WindowSize> /*window*/,
    Notifier& changed) {
  auto process = std::make_unique<InputlessProcess>();
  STOKER_TRY(process->begin(loop, command, changed));
  return std::unique_ptr<AttachedProcess>(std::move(process));
}

}  // namespace stoker::platform
