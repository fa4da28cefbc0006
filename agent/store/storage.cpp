#include "agent/store/storage.hpp"

#include <algorithm>

#include "common/async/off_loop.hpp"

namespace stoker::store {

Result<> Storage::open_catalog() {
  if (catalog_) return success();
  STOKER_LET(catalog, Catalog::open(folder_, limits_));
  catalog_ = std::move(catalog);
  return success();
}

Parts Storage::parts_of(const Entry& upload) const {
  return Parts(Catalog::parts_of(folder_, upload.id));
}

Result<> Storage::check_fits(Kind kind, std::uint64_t size) const {
  const auto space = limit_for(kind, limits_).size;
  return space == 0 || size <= space ? success() : too_large(kind, limits_);
}

Task<Result<>> Storage::write_draft(const Entry& upload, const Path& draft, http::Caller& caller,
                                    std::uint64_t& written) {
  STOKER_CO_LET(file, co_await disk_.run([&] {
    return platform::File::open(draft, platform::File::Mode::overwrite);
  }));
  while (true) {
    STOKER_CO_LET(piece, co_await caller.read());
    if (piece.empty()) co_return success();
    const auto owner = received_.find(upload.owner);
    if (owner == received_.end()) co_return input_error("the upload's job has ended");
    written += piece.size();
    STOKER_CO_TRY(check_fits(upload.kind, owner->second[upload.id] += piece.size()));
    STOKER_CO_TRY(co_await disk_.run([&] { return file.write(piece); }));
  }
}

Task<Result<>> Storage::receive(const Entry& upload, std::string part, http::Caller& caller) {
  const auto parts = parts_of(upload);
  const auto draft = parts.new_draft();
  received_.try_emplace(upload.owner);
  std::uint64_t written = 0;
  const auto drafted = co_await write_draft(upload, draft, caller, written);
  const auto replaced = co_await disk_.run([&]() -> Result<std::uint64_t> {
    auto kept = drafted ? parts.keep(draft, part) : drafted.error();
    if (!kept) STOKER_TRY(platform::remove_tree(draft));
    return kept;
  });
  if (const auto owner = received_.find(upload.owner); owner != received_.end()) {
    auto& received = owner->second[upload.id];
    received -= std::min(received, replaced ? *replaced : written);
  }
  if (!replaced) co_return replaced.error();
  co_return success();
}

Task<Result<>> Storage::set_order(const Entry& upload, const Strings& parts) {
  co_return co_await disk_.run([&] { return parts_of(upload).set_order(parts); });
}

Task<Result<>> Storage::order_by_offsets(const Entry& upload) {
  co_return co_await disk_.run([&] { return parts_of(upload).order_by_offsets(); });
}

Task<Catalog::Found> Storage::join_and_publish(Entry upload, const Claim& claim) {
  // Gigabytes take seconds, which other jobs' requests must not wait for.
  STOKER_CO_LET(joined, co_await off_loop([&] { return parts_of(upload).join(); }));
  if (joined.size != claim.size) {
    co_return input_error(
        concat(joined.size, " bytes have arrived, but ", claim.size, " were sent"),
        "Upload it again.");
  }
  if (!claim.digest.empty() && !equals_ignoring_case(claim.digest, joined.digest)) {
    co_return input_error(concat("what has arrived has another digest: ", joined.digest),
                          "Upload it again.");
  }
  upload.size = joined.size;
  upload.digest = joined.digest;
  co_return co_await ask(
      [&](Catalog& catalog) { return catalog.publish(upload, joined.file, live_runs_); });
}

Task<Catalog::Found> Storage::finish(Entry upload, const Claim& claim) {
  if (upload.is_whole) co_return std::optional(std::move(upload));  // The first reply was lost.
  auto published = co_await join_and_publish(upload, claim);
  if (!published && published.error().fault == Fault::input)
    STOKER_CO_TRY(co_await ask([&](Catalog& catalog) { return catalog.remove(upload.id); }));
  co_return published;
}

Task<Result<>> Storage::abandon_uploads_of(std::string owner) {
  received_.erase(owner);
  const bool exists = co_await disk_.run([&] { return Catalog::exists(folder_); });
  if (!exists) co_return success();
  co_return co_await ask([&](Catalog& catalog) { return catalog.abandon_uploads_of(owner); });
}

Task<Result<>> Storage::send(const Entry& entry, ByteRange range, const http::Response& head,
                             http::Caller& caller) {
  return send_content(folder_, entry, range, head, caller, disk_);
}

Task<Result<>> send_content(Path folder, const Entry& entry, ByteRange range,
                            const http::Response& head, http::Caller& caller, Strand& disk) {
  STOKER_CO_LET(file, co_await disk.run([&] {
    return platform::File::open(Catalog::content_of(folder, entry.id), platform::File::Mode::read);
  }));
  STOKER_CO_TRY(file.seek(range.offset));
  std::string piece;
  auto left = range.length;
  for (bool wanted = co_await caller.begin(head, left); wanted && left > 0;) {
    piece.resize(std::min<std::uint64_t>(left, kPieceSize));
    STOKER_CO_LET(count, co_await disk.run([&] { return file.read(piece); }));
    if (count == 0) break;
    left -= count;
    wanted = co_await caller.write(std::string_view(piece.data(), count));
  }
  co_return success();
}

}  // namespace stoker::store
