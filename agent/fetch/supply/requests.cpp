#include "agent/fetch/supply/requests.hpp"

#include <algorithm>
#include <array>

namespace stoker::fetch {
namespace {

// In the order of ToolRequest::Tool.
constexpr std::array<std::string_view, 3> kToolNames{"node", "micromamba", "python"};

bool is_one_word(std::string_view text) {
  return std::ranges::none_of(
      text, [](char c) { return static_cast<unsigned char>(c) <= ' ' || c == '\x7f'; });
}

// A query or fragment would cut off the repository's name that follows.
Result<> check_web_server(const std::string& url) {
  if ((url.starts_with("https://") || url.starts_with("http://")) && is_one_word(url) &&
      url.find_first_of("?#\\") == std::string::npos && http::Url::parse(url))
    return success();
  return input_error("a job in a fresh machine fetches only from its own server, or over HTTP(S)",
                     "Name the server as https://host, or set isolation: host.");
}

Result<std::string> read_repository_name(const Value& request) {
  auto name = request["repository"].to_string();
  if (is_repository_name(name)) return name;
  return input_error(concat("Invalid repository '", name, "'"), "Write it as owner/name.");
}

Result<RefRequest> read_wanted(const Value& request) {
  constexpr double kDeepest = 2'147'483'647;
  STOKER_LET(ref, read_ref(request));
  const auto commit = request["commit"].to_string();
  if (commit.empty() ? ref.empty() : !is_commit_id(commit))
    return input_error(concat("'", commit, "' is not a commit's id"));
  const auto& depth = request["depth"];
  if (!depth.is(Value::Kind::number) || !(depth.to_number() >= 0))
    return input_error("the depth is not a number from 0");
  return RefRequest{ref,
                    commit,
                    static_cast<std::int64_t>(std::min(depth.to_number(), kDeepest)),
                    request["fetch_tags"].truthy(),
                    request["has_old_tag_rules"].truthy(),
                    request["is_clone"].truthy()};
}

// Any other ref of the user's repository is not the job's to see: a stash may hold ignored files.
Result<> check_submitted(const RefRequest& wanted, const Job& job) {
  const auto ref = job.contexts["github"]["ref"].to_string();
  if (!job.working_tree.empty() && !wanted.commit.empty() && !wanted.is_clone &&
      wanted.commit == submitted_commit(job) &&
      (wanted.ref == ref || wanted.ref == concat(kHeads, ref)))
    return success();
  return input_error("of a working tree, a job gets only the commit that was submitted");
}

}  // namespace

Object write_action(const ActionReference& action) {
  return {{"server", action.server},
          {"repository", action.repository},
          {"path", action.path},
          {"ref", action.ref}};
}

Result<ActionReference> read_action_request(const Value& request) {
  STOKER_LET(repository, read_repository_name(request));
  // The ref is only looked for in the server's answer, and the path is only sent to it.
  ActionReference action{ActionReference::Kind::repository, repository, request["path"].to_string(),
                         request["ref"].to_string(), request["server"].to_string()};
  if (!action.server.empty()) STOKER_TRY(check_web_server(action.server));
  return action;
}

Object write_remote(const Remote& remote) {
  return {
      {"server", remote.server_url}, {"repository", remote.repository}, {"token", remote.token}};
}

Result<Remote> read_remote(const Value& request, const Job& job) {
  STOKER_LET(repository, read_repository_name(request));
  const auto server = request["server"].to_string();
  const auto own = job.contexts["github"]["server_url"].to_string();
  if (own.empty() || server.empty() || repository_url(server, "") != repository_url(own, ""))
    STOKER_TRY(check_web_server(server));
  return Remote{server, repository, request["token"].to_string()};
}

Result<std::string> read_ref(const Value& request) {
  auto ref = request["ref"].to_string();
  if (is_one_word(ref) && !ref.starts_with('-') && !contains(ref, "..") && !contains(ref, "@{") &&
      ref.find_first_of(":*?[\\^~") == std::string::npos)
    return ref;
  return input_error(concat("'", ref, "' cannot be the name of a ref"),
                     "Give a branch, a tag or a commit's whole id.");
}

Object write_repository_request(const RepositoryRequest& request) {
  auto object = write_remote(request.remote);
  const auto& wanted = request.wanted;
  object.set_all({{"ref", wanted.ref},
                  {"commit", wanted.commit},
                  {"depth", static_cast<double>(wanted.depth)},
                  {"fetch_tags", wanted.fetch_tags},
                  {"has_old_tag_rules", wanted.has_old_tag_rules},
                  {"is_clone", wanted.is_clone},
                  {"is_working_tree", request.is_working_tree},
                  {"distrusts_mirror", request.distrusts_mirror}});
  return object;
}

Result<RepositoryRequest> read_repository_request(const Value& request, const Job& job) {
  STOKER_LET(wanted, read_wanted(request));
  if (request["is_working_tree"].truthy()) {
    STOKER_TRY(check_submitted(wanted, job));
    return RepositoryRequest{.wanted = wanted,
                             .is_working_tree = true,
                             .distrusts_mirror = request["distrusts_mirror"].truthy()};
  }
  STOKER_LET(remote, read_remote(request, job));
  return RepositoryRequest{remote, wanted, false, request["distrusts_mirror"].truthy()};
}

Object write_tool_request(const ToolRequest& request) {
  return {{"tool", kToolNames.at(static_cast<std::size_t>(request.tool))},
          {"version", request.version},
          {"allows_prereleases", request.allows_prereleases},
          {"is_free_threaded", request.is_free_threaded},
          {"system", request.system}};
}

// The version and the system are only parsed and compared, and their texts go nowhere.
Result<ToolRequest> read_tool_request(const Value& request) {
  const auto name = request["tool"].to_string();
  const auto known = std::ranges::find(kToolNames, name);
  if (known == kToolNames.end()) return input_error(concat("stoker downloads no '", name, "'"));
  return ToolRequest{static_cast<ToolRequest::Tool>(known - kToolNames.begin()),
                     request["version"].to_string(), request["allows_prereleases"].truthy(),
                     request["is_free_threaded"].truthy(), request["system"].to_string()};
}

}  // namespace stoker::fetch
