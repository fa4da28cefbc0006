#include "agent/worker/health_check.hpp"

#include <algorithm>

#include "agent/job/encoding.hpp"
#include "agent/worker/job/hook_runner.hpp"
#include "common/async/task_group.hpp"
#include "common/text/unicode.hpp"
#include "platform/console.hpp"
#include "platform/job_user.hpp"
#include "platform/process_list.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

// Fit for a terminal and a metric's label.
std::string last_line_of_hook(std::string_view output) {
  constexpr std::size_t kLongest = 300;
  const auto text = trim(output);
  const auto line = trim(text.substr(text.find_last_of("\r\n") + 1));
  auto shown = to_valid_utf8(line.substr(0, kLongest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return shown;
}

Task<> stop_health_hook_after(Duration limit, StopToken& stop) {
  co_await stop.sleep(limit);
  stop.request_stop();
}

Task<Result<std::string>> verdict_of_hook(EventLoop& loop, const WorkOrder& order,
                                          StopToken& hung_up) {
  constexpr std::size_t kOutputKept = 8192;
  const auto& settings = order.settings;
  Environment runners(platform::environment());
  runners.set_all(order.withheld_variables);
  runners.set("RUNNER_NAME", settings.runner_name);
  const auto hooks = make_hook_runner(loop, settings, std::move(runners));
  std::string output;
  const platform::OutputHandler keep = [&](platform::Stream, std::string_view bytes) {
    output += bytes;
    output.erase(0, output.size() - std::min(output.size(), kOutputKept));
  };
  const HookRunner::Call call{.directory = Path(settings.hook_job_started).parent_path()};
  TaskGroup timer(loop, &hung_up);
  timer.spawn(stop_health_hook_after(settings.hook_timeout, timer.stop_token()));
  const auto outcome = co_await hooks->run(call, keep, timer.stop_token());
  co_await timer.cancel();
  if (!outcome) co_return outcome.error();
  if (outcome->code == 0) co_return std::string();

  auto verdict =
      concat("The health hook has not ended within ", format_duration(settings.hook_timeout));
  if (outcome->code) verdict = concat("The health hook has failed with exit code ", *outcome->code);
  const auto line = last_line_of_hook(output);
  co_return concat(verdict, line.empty() ? "." : ": ", line);
}

// The daemon starts no other for as long as this one is there.
Task<> outlast_health_hook(const StopToken& hung_up) {
  for (const auto& process : platform::descendants()) {
    while (platform::is_alive(process.id) && !hung_up.stop_requested())
      co_await platform::wait_for_exit(process.id, after(std::chrono::seconds(1)));
  }
}

}  // namespace

Result<int> check_health() {
  STOKER_LET(line, platform::read_input_line());
  STOKER_LET(order, decode_work_order(line));
  order.settings.cancel_grace = Duration::zero();
  if (!order.settings.job_user.empty())
    STOKER_TRY(platform::become_job_user(order.settings.job_user));
  EventLoop loop;
  STOKER_TRY(platform::adopt_orphans(loop));
  platform::lend_consoles_to_trees();
  StopToken hung_up;
  const platform::InputWatch daemon(loop, [&] { hung_up.request_stop(); });
  const auto verdict = loop.run(verdict_of_hook(loop, order, hung_up));
  for (const auto& left : platform::descendants())
    static_cast<void>(platform::kill_process(left.id));
  if (verdict && verdict->empty()) return 0;
  platform::write_error(concat(
      verdict ? *verdict : verdict.error().during("The health hook cannot be run").one_line(),
      "\n"));
  loop.run(outlast_health_hook(hung_up));
  return 1;
}

}  // namespace stoker::worker
