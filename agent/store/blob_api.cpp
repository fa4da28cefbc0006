#include "agent/store/call.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::store {
namespace {

constexpr std::size_t kLargestBlockList = std::size_t{8} * 1024 * 1024;  // Azure's 50,000 blocks.
constexpr int kPartialContent = 206;
constexpr int kRangeNotSatisfiable = 416;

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

// BuildKit's client crashes on a reply without a request's id.
http::Response content_reply(int status, std::string type = {}, std::string body = {}) {
  return {status, std::move(type), std::move(body), {{"x-ms-request-id", random_uuid()}}};
}

std::string tag_of(const Entry& entry) {
  return concat('"', entry.digest, '"');
}

// Azure's clients have a header of their own, which comes first.
ByteRange range_for(const http::Request& request, const Entry& entry) {
  const auto& headers = request.headers;
  const auto* condition = headers.find("If-Range");
  if (request.method != "GET" || (condition != nullptr && *condition != tag_of(entry)))
    return ByteRange::all_of(entry.size);
  return ByteRange::parse(headers.get(headers.contains("x-ms-range") ? "x-ms-range" : "Range"),
                          entry.size);
}

http::Response head_for(const Entry& entry, const ByteRange& range) {
  const bool is_part = range.kind == ByteRange::Kind::part;
  auto head = content_reply(is_part ? kPartialContent : http::kOk, entry.content_type);
  head.headers.set_all(
      {{"Accept-Ranges", "bytes"}, {"ETag", tag_of(entry)}, {"x-ms-blob-type", "BlockBlob"}});
  if (is_part) {
    head.headers.set("Content-Range", concat("bytes ", range.offset, "-",
                                             range.offset + range.length - 1, "/", entry.size));
  }
  if (entry.kind == Kind::artifact) {
    head.headers.set("Content-Disposition", concat("attachment; filename*=UTF-8''",
                                                   http::percent_encode(entry.file_name())));
  }
  return head;
}

Reply download(const Call& call, const Entry& entry) {
  const auto range = range_for(call.request, entry);
  if (range.kind == ByteRange::Kind::refused) {
    auto refusal = content_refusal(kRangeNotSatisfiable, "the content has no such range");
    refusal.headers.set("Content-Range", concat("bytes */", entry.size));
    co_return refusal;
  }
  const auto head = head_for(entry, range);
  if (call.request.method == "HEAD") {
    co_await call.caller.begin(head, entry.size);
  } else {
    STOKER_CO_TRY(co_await call.storage.send(entry, range, head, call.caller));
  }
  co_return head;
}

}  // namespace

Reply serve_content(const Call& call) {
  STOKER_CO_LET(entry, co_await call.entry_numbered(call.target.segments.back()));
  if (entry && !entry->is_whole && call.request.method == "PUT") {
    STOKER_CO_TRY(co_await put(call, *entry));
    co_return content_reply(http::kCreated);
  }
  if (entry && entry->is_whole && (call.request.method == "GET" || call.request.method == "HEAD"))
    co_return co_await download(call, *entry);
  co_return content_refusal(http::kNotFound, "this job has no such upload or download");
}

http::Response content_refusal(int status, std::string_view message) {
  return content_reply(
      status, "application/xml",
      concat("<?xml version=\"1.0\" encoding=\"utf-8\"?><Error><Code>Refused</Code><Message>",
             replace_all(replace_all(message, "&", "&amp;"), "<", "&lt;"), "</Message></Error>"));
}

}  // namespace stoker::store
