#include "platform/linux/usage_meter.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>

#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::platform {
namespace {

constexpr Clock::duration kShortestPause = std::chrono::milliseconds(250);
constexpr Clock::duration kLongestPause = std::chrono::seconds(5);

std::uint64_t resident_memory(const ProcStatus& process) {
  return process.resident_pages * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
}

// A page that several processes share is divided between them. The kernel has to look at each.
std::uint64_t proportional_memory(const ProcStatus& process) {
  const auto table = read_file(concat("/proc/", process.id.pid, "/smaps_rollup"), 8192);
  const auto row = split_once(table ? *table : std::string_view(), "\nPss:");
  if (!row) return status_of(process.id.pid) ? resident_memory(process) : 0;
  const auto kibibytes = parse_integer(trim(row->after.substr(0, row->after.find("kB"))));
  return 1024 * static_cast<std::uint64_t>(kibibytes.value_or(0));
}

std::uint64_t peak_with(const std::vector<ProcStatus>& processes, std::uint64_t peak) {
  std::uint64_t at_most = 0;
  for (const auto& process : processes) at_most += resident_memory(process);
  if (at_most <= peak || processes.size() == 1) return std::max(peak, at_most);
  std::uint64_t sum = 0;
  for (const auto& process : processes) sum += proportional_memory(process);
  return std::max(peak, sum);
}

}  // namespace

UsageMeter::UsageMeter(EventLoop& loop, Members members)
    : timer_(loop.context()), members_(std::move(members)) {}

std::shared_ptr<UsageMeter> UsageMeter::start(EventLoop& loop, Members members) {
  auto meter = std::make_shared<UsageMeter>(loop, std::move(members));
  meter->sample_after(kShortestPause);
  return meter;
}

// Ever more seldom, and so that it takes at most a hundredth of the time.
void UsageMeter::sample_after(Clock::duration pause) {
  timer_.expires_after(pause);
  timer_.async_wait([weak = weak_from_this()](const boost::system::error_code& error) {
    const auto self = weak.lock();
    if (error || !self) return;
    const auto began = Clock::now();
    self->usage_.peak_memory = peak_with(self->members_(), self->usage_.peak_memory);
    const auto usual = std::clamp((began - self->start_) / 4, kShortestPause, kLongestPause);
    self->sample_after(std::max(usual, 100 * (Clock::now() - began)));
  });
}

Usage UsageMeter::total() const {
  const auto left = members_();
  auto all = usage_;
  for (const auto& process : left)
    all.cpu += Duration(1000 * process.ticks / ::sysconf(_SC_CLK_TCK));
  all.peak_memory = peak_with(left, all.peak_memory);
  return all;
}

}  // namespace stoker::platform
