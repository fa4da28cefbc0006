#include "agent/fetch/download.hpp"

#include "agent/wire/wire.hpp"
#include "common/crypto/crypto.hpp"
#include "common/text/size.hpp"

namespace stoker::fetch {
namespace {

// One try at a download.
class Receiver {
 public:
  Receiver(ProgramRunner& runner, const Download& download, const Path& file)
      : runner_(runner),
        download_(download),
        file_(platform::File::open(file, platform::File::Mode::overwrite)) {}

  Result<> take(std::string_view bytes) {
    if (!download_.sha256.empty()) digest_.update(bytes);
    size_ += bytes.size();
    if (Clock::now() >= next_report_) {
      runner_.say(concat("Downloading ", download_.title, ": ", format_size(size_), " so far"));
      next_report_ = after(kProgressInterval);
    }
    return file_ ? file_->write(bytes) : file_.error();
  }

  Result<> finish() {
    if (!file_) return file_.error();
    if (download_.sha256.empty() ||
        equals_ignoring_case(to_hex(digest_.finish()), download_.sha256))
      return success();
    return server_error("its SHA-256 is not the one that its server lists");
  }

 private:
  ProgramRunner& runner_;
  const Download& download_;
  Result<platform::File> file_;
  Sha256 digest_;
  std::uint64_t size_ = 0;
  Deadline next_report_ = after(kProgressInterval);
};

}  // namespace

Task<Result<>> download_file(const Context& context, const Download& download, Path file) {
  std::optional<Receiver> receiver;
  const http::Call call{.method = "GET",
                        .url = download.url,
                        .headers = download.headers,
                        .stop = &context.stop,
                        .sink = [&](std::string_view bytes) { return receiver->take(bytes); }};
  const http::RetryPolicy retry_policy{.until = after(download.retry_time), .before_each_try = [&] {
                                         receiver.emplace(context.runner, download, file);
                                       }};
  const auto reply = co_await context.client.send_with_retries(call, retry_policy);
  co_return reply && reply->ok() ? receiver->finish() : wire::failure_of(reply);
}

Task<Result<std::string>> download_text(const Context& context, std::string url) {
  const http::Call call{.method = "GET",
                        .url = std::move(url),
                        .limit = std::chrono::seconds(30),
                        .stop = &context.stop};
  const http::RetryPolicy retry_policy{after(Download().retry_time)};
  auto reply = co_await context.client.send_with_retries(call, retry_policy);
  if (!reply || !reply->ok()) co_return wire::failure_of(reply);
  co_return std::move(reply->body);
}

}  // namespace stoker::fetch
