#include "agent/cli/hold/hold_offer.hpp"

#include <utility>

#include "agent/cli/hold/hold_client.hpp"
#include "agent/cli/render/screen.hpp"
#include "agent/cli/render/table.hpp"
#include "common/async/off_loop.hpp"
#include "platform/console.hpp"

namespace stoker::cli {
namespace {

constexpr char kEndOfInputKey = '\x04';

const StringMap& choices() {
  static const StringMap kChoices{{"s", "shell"}, {"r", "retry"}, {"c", "continue"}, {"q", "stop"}};
  return kChoices;
}

std::string question_about(const std::string& job, const journal::StepHeld& hold) {
  auto text =
      concat("\n", painted("1;35", printable(concat(job, " is held at \"", hold.name, '"'))), "\n");
  for (const auto& [key, choice] : choices()) {
    if (key != "s" || platform::can_lend_input())
      text += concat(painted("1", concat("[", key, "]")), " ", choice, "  ");
  }
  return text + "> ";
}

// A closed terminal ends the run by other means.
Task<> tell(std::string text) {
  co_await off_loop([&] { static_cast<void>(platform::write_output(text)); });
}

// The end of the input means to stop. Nothing if the hold has ended first.
Task<std::optional<char>> ask_for_key(std::string question, StopToken& ended) {
  const platform::TerminalMode mode(platform::TerminalMode::Kind::keys);
  co_await tell(std::move(question));
  while (true) {
    const auto typed = co_await platform::read_input(ended);
    if (ended.stop_requested()) co_return std::nullopt;
    if (typed.empty() || typed.front() == kEndOfInputKey) co_return 'q';
    if (const auto key = to_lower(typed.substr(0, 1)); choices().contains(key))
      co_return key.front();
  }
}

}  // namespace

bool HoldOffer::is_wanted(const Arguments& arguments) {
  if (arguments.has("--no-hold")) return false;
  // Under --watch, the next edit is the answer.
  if (arguments.has("--watch") && !arguments.has("--hold-on-failure")) return false;
  return is_at_terminal();
}

void HoldOffer::note(const std::string& job, const std::optional<journal::StepHeld>& hold) {
  unasked_.erase(job);
  if (asked_ && asked_job_ == job) asked_->ended.request_stop();
  if (!hold) return;
  const auto held = std::make_shared<Held>();
  held->hold = *hold;
  unasked_[job] = held;
}

Task<> HoldOffer::wait_for_screen() {
  while (asked_) co_await screen_is_free_.wait();
}

Task<bool> HoldOffer::act_on(char key, Held& held) {
  if (key == 'q') {
    on_stop_();
    co_return true;
  }
  // The worker answers when the hold has ended, so that must not cut the call short.
  StopToken interrupted;
  HoldClient client(loop_, held.hold, interrupted);
  Result<int> outcome = 0;
  if (key == 's') {
    outcome = co_await client.shell(Strings());
  } else if (key == 'r') {
    outcome = co_await client.retry(HoldClient::Notes::left_to_the_log);
  } else {
    outcome = co_await client.go_on();
  }
  if (!outcome) co_await tell(outcome.error().report());
  co_return outcome&& key != 's';
}

Task<> HoldOffer::make(std::string job, std::string name,
                       const std::function<Task<bool>()>& clear) {
  const auto entry = unasked_.extract(job);
  if (!entry) co_return;
  asked_job_ = job;
  asked_ = entry.mapped();
  co_await clear();
  for (bool is_answered = false; !is_answered && !asked_->ended.stop_requested();) {
    const auto key = co_await ask_for_key(question_about(name, asked_->hold), asked_->ended);
    const auto echo = key ? choices().get(std::string(1, *key)) : std::string();
    co_await tell(echo + "\n");
    if (key) is_answered = co_await act_on(*key, *asked_);
  }
  asked_.reset();
  screen_is_free_.notify();
}

}  // namespace stoker::cli
