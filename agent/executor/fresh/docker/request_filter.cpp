#include "agent/executor/fresh/docker/request_filter.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "common/json.hpp"
#include "common/text/text.hpp"

namespace stoker::executor::fresh {
namespace {

constexpr std::string_view kLineEnd = "\r\n";
constexpr std::size_t kLongestHead = std::size_t{1024} * 1024;
constexpr std::size_t kLargestHeldBody = std::size_t{64} * 1024 * 1024;

// So that what is typed into an attached container is not held back as the start of a request.
bool may_be_request(std::string_view text) {
  const auto starts_so = [&](std::string_view start) {
    return text.starts_with(start) || start.starts_with(text);
  };
  return std::ranges::any_of(
      std::array{"GET /", "HEAD /", "POST /", "PUT /", "DELETE /", "OPTIONS /"}, starts_so);
}

bool may_name_paths(std::string_view request_line) {
  if (!request_line.starts_with("POST ")) return false;
  const auto path = request_line.substr(0, request_line.find_first_of(" ?", sizeof("POST")));
  return path.ends_with("/containers/create") || path.ends_with("/volumes/create");
}

// Null if any is missing.
Json* member_at(Json& json, std::initializer_list<const char*> keys) {
  auto* found = &json;
  for (const auto* key : keys) {
    if (!found->is_object() || !found->contains(key)) return nullptr;
    found = &(*found)[key];
  }
  return found;
}

std::string text_of(const Json* json) {
  return json != nullptr && json->is_string() ? json->get<std::string>() : std::string();
}

// Each is a string that starts with a path. Those of the first kind go on with ":TARGET".
struct MountSources {
  std::vector<Json*> binds;
  std::vector<Json*> paths;

  // The local driver's way to make a volume of a folder.
  void add_volume(Json* options) {
    if (options != nullptr && contains(text_of(member_at(*options, {"o"})), "bind"))
      paths.push_back(member_at(*options, {"device"}));
  }
};

MountSources mount_sources_in(Json& request) {
  MountSources found;
  found.add_volume(member_at(request, {"DriverOpts"}));
  if (auto* binds = member_at(request, {"HostConfig", "Binds"})) {
    for (auto& bind : *binds) {
      if (contains(text_of(&bind), ":")) found.binds.push_back(&bind);
    }
  }
  if (auto* mounts = member_at(request, {"HostConfig", "Mounts"})) {
    for (auto& mount : *mounts) {
      if (text_of(member_at(mount, {"Type"})) == "bind")
        found.paths.push_back(member_at(mount, {"Source"}));
      found.add_volume(member_at(mount, {"VolumeOptions", "DriverConfig", "Options"}));
    }
  }
  return found;
}

// What cannot be read is for the engine to refuse.
Result<std::string> with_real_sources(std::string body, const RequestFilter::RealName& real_name) {
  auto request = parse_json(body);
  if (!request) return body;
  bool has_changed = false;
  const auto rename = [&](Json* source, std::size_t length) -> Result<> {
    const auto text = text_of(source);
    if (!text.starts_with('/')) return success();  // A volume's name.
    const auto path = text.substr(0, length);
    STOKER_LET(real, real_name(path));
    has_changed = has_changed || real != path;
    *source = real + text.substr(path.size());
    return success();
  };
  const auto sources = mount_sources_in(*request);
  for (auto* bind : sources.binds) STOKER_TRY(rename(bind, text_of(bind).find(':')));
  for (auto* path : sources.paths) STOKER_TRY(rename(path, std::string::npos));
  return has_changed ? dump_json(*request) : body;
}

std::string with_body(std::string_view head, std::string_view body) {
  return concat(head, "Content-Length: ", body.size(), kLineEnd, kLineEnd, body);
}

std::string refusal_for(const Error& error) {
  Json body;
  body["message"] = error.one_line();
  return with_body(
      "HTTP/1.1 400 Bad Request\r\nContent-Type: application/json\r\nConnection: close\r\n",
      dump_json(body));
}

}  // namespace

platform::SocketProxy::Verdict RequestFilter::feed(std::string_view bytes) {
  unread_ += bytes;
  for (bool goes_on = true; goes_on && !unread_.empty() && verdict_.refusal.empty();)
    goes_on = advance();
  if (unread_.size() > kLongestHead || held_body_.size() > kLargestHeldBody)
    verdict_.refusal = refusal_for(input_error("The request to the engine is too large"));
  return std::exchange(verdict_, {});
}

bool RequestFilter::advance() {
  switch (part_) {
    case Part::head: return read_head();
    case Part::body:
    case Part::chunk: return read_data();
    case Part::opaque: pass(unread_.size()); return true;
    default: return read_chunk_line();
  }
}

void RequestFilter::pass(std::size_t size) {
  if (held_head_.empty()) verdict_.passed.append(unread_, 0, size);
  unread_.erase(0, size);
}

bool RequestFilter::read_head() {
  if (!may_be_request(unread_)) {
    part_ = Part::opaque;
    return true;
  }
  const auto end = unread_.find("\r\n\r\n");
  if (end == std::string::npos) return false;
  const bool is_held = may_name_paths(unread_);
  part_ = Part::body;
  left_ = 0;
  for (const auto line : split(std::string_view(unread_).substr(0, end), '\n')) {
    const auto field = split_once(line, ":").value_or(Halves());
    const auto name = to_lower(field.before);
    if (name == "content-length") {
      left_ = static_cast<std::uint64_t>(parse_integer(trim(field.after)).value_or(0));
    } else if (name == "transfer-encoding") {
      part_ = Part::chunk_size;
    } else if (is_held) {
      held_head_ += concat(trim_end(line), kLineEnd);
    }
    upgrades_ = upgrades_ || name == "upgrade";
  }
  pass(end + 2 * kLineEnd.size());
  if (part_ == Part::body && left_ == 0) end_request();
  return true;
}

bool RequestFilter::read_data() {
  const std::size_t size = std::min<std::uint64_t>(left_, unread_.size());
  if (!held_head_.empty()) held_body_.append(unread_, 0, size);
  pass(size);
  left_ -= size;
  if (left_ > 0) return true;
  if (part_ == Part::body) {
    end_request();
  } else {
    part_ = Part::chunk_end;
  }
  return true;
}

bool RequestFilter::read_chunk_line() {
  const auto end = unread_.find(kLineEnd);
  if (end == std::string::npos) return false;
  if (part_ == Part::chunk_size) {
    left_ = 0;
    std::from_chars(unread_.data(), unread_.data() + end, left_, 16);
  }
  pass(end + kLineEnd.size());
  if (part_ == Part::chunk_size) {
    part_ = left_ > 0 ? Part::chunk : Part::trailer;
  } else if (part_ == Part::chunk_end) {
    part_ = Part::chunk_size;
  } else if (end == 0) {
    end_request();
  }
  return true;
}

void RequestFilter::end_request() {
  part_ = upgrades_ ? Part::opaque : Part::head;
  if (held_head_.empty()) return;
  const auto head = std::exchange(held_head_, {});
  const auto body = with_real_sources(std::exchange(held_body_, {}), real_name_);
  if (body) {
    verdict_.passed += with_body(head, *body);
  } else {
    verdict_.refusal = refusal_for(body.error());
  }
}

}  // namespace stoker::executor::fresh
