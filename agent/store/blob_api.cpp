#include "agent/store/call.hpp"

namespace stoker::store {
namespace {

constexpr std::size_t kLargestBlockList = std::size_t{8} * 1024 * 1024;  // Azure's 50,000 blocks.

// Of <BlockList><Latest>id</Latest>...</BlockList>. An id is base64, so it holds no markup.
Result<Strings> parts_listed_in(std::string_view xml) {
  if (!contains(xml, "<BlockList")) return input_error("the body is not a list of blocks");
  Strings parts;
  for (const auto element : split(xml, '<')) {
    const auto halves = split_once(element, ">").value_or(Halves());
    if (halves.before != "Latest" && halves.before != "Uncommitted") continue;
    STOKER_LET(part, Parts::name_for_label(trim(halves.after)));
    parts.push_back(std::move(part));
  }
  return parts;
}

Task<Result<>> put(const Call& call, const Entry& upload) {
  const auto& operation = call.target.query.get("comp");
  if (operation == "block") {
    STOKER_CO_LET(part, Parts::name_for_label(call.target.query.get("blockid")));
    co_return co_await call.storage.receive(upload, part, call.caller);
  }
  if (operation == "blocklist") {
    STOKER_CO_LET(xml, co_await call.caller.read_all(kLargestBlockList));
    STOKER_CO_LET(parts, parts_listed_in(xml));
    co_return co_await call.storage.set_order(upload, parts);
  }
  if (!operation.empty()) co_return input_error("comp must be block or blocklist");
  const Strings only{Parts::name_for_offset(0)};
  STOKER_CO_TRY(co_await call.storage.receive(upload, only.front(), call.caller));
  co_return co_await call.storage.set_order(upload, only);
}

http::Response head_for(const Entry& entry) {
  http::Response head{http::kOk, entry.content_type};
  if (entry.kind == Kind::artifact) {
    head.headers.set("Content-Disposition", concat("attachment; filename*=UTF-8''",
                                                   http::percent_encode(entry.file_name())));
  }
  return head;
}

}  // namespace

Reply serve_content(const Call& call) {
  STOKER_CO_LET(entry, co_await call.entry_numbered(call.target.segments.back()));
  if (entry && !entry->is_whole && call.request.method == "PUT") {
    STOKER_CO_TRY(co_await put(call, *entry));
    co_return http::Response{http::kCreated};
  }
  if (entry && entry->is_whole && call.request.method == "GET") {
    const auto head = head_for(*entry);
    STOKER_CO_TRY(co_await call.storage.send(*entry, head, call.caller));
    co_return head;
  }
  co_return content_refusal(http::kNotFound, "this job has no such upload or download");
}

http::Response content_refusal(int status, std::string_view message) {
  return {
      status, "application/xml",
      concat("<?xml version=\"1.0\" encoding=\"utf-8\"?><Error><Code>Refused</Code><Message>",
             replace_all(replace_all(message, "&", "&amp;"), "<", "&lt;"), "</Message></Error>")};
}

}  // namespace stoker::store
