#pragma once

#include <map>

#include "agent/store/byte_range.hpp"
#include "agent/store/catalog.hpp"
#include "agent/store/parts.hpp"
#include "common/async/off_loop.hpp"
#include "common/http/server.hpp"

namespace stoker::store {

// A store as the event loop uses it: content streams between sockets and files, and what blocks
// runs on a thread. It opens nothing until it is first used.
class Storage {
 public:
  // What the uploader says that it has sent. An empty digest is not compared.
  struct Claim {
    std::uint64_t size = 0;
    std::string digest;
  };

  Storage(Path folder, settings::StoreLimits limits, LiveRuns live_runs)
      : folder_(std::move(folder)), limits_(limits), live_runs_(std::move(live_runs)) {}

  // Calls `work` with the catalog.
  template <class Work>
  Task<std::invoke_result_t<Work, Catalog&>> ask(Work work) {
    co_return co_await disk_.run([&]() -> std::invoke_result_t<Work, Catalog&> {
      STOKER_TRY(open_catalog());
      return work(*catalog_);
    });
  }

  // Stores the request's body as one part. One that is cut short leaves nothing.
  Task<Result<>> receive(const Entry& upload, std::string part, http::Caller& caller);
  Task<Result<>> set_order(const Entry& upload, const Strings& parts);
  Task<Result<>> order_by_offsets(const Entry& upload);
  // Makes an upload whole, if it is as claimed, and else drops it. Nothing if its name is taken.
  Task<Catalog::Found> finish(Entry upload, const Claim& claim);
  Task<Result<>> abandon_uploads_of(std::string owner);

  Task<Result<>> send(const Entry& entry, ByteRange range, const http::Response& head,
                      http::Caller& caller);

  [[nodiscard]] Result<> check_fits(Kind kind, std::uint64_t size) const;

 private:
  Result<> open_catalog();
  [[nodiscard]] Parts parts_of(const Entry& upload) const;
  Task<Result<>> write_draft(const Entry& upload, const Path& draft, http::Caller& caller,
                             std::uint64_t& written);
  Task<Catalog::Found> join_and_publish(Entry upload, const Claim& claim);

  Path folder_;
  settings::StoreLimits limits_;
  LiveRuns live_runs_;
  // By owner and upload, so that one that is too large is stopped before it fills the disk.
  std::map<std::string, std::map<std::int64_t, std::uint64_t>> received_;
  std::optional<Catalog> catalog_;
  Strand disk_;  // After the catalog, so that it ends first.
};

// Answers with `head` and what the store in `folder` holds in that range of the entry.
Task<Result<>> send_content(Path folder, const Entry& entry, ByteRange range,
                            const http::Response& head, http::Caller& caller, Strand& disk);

}  // namespace stoker::store
