#pragma once

#include "agent/fetch/supplier.hpp"

// What crosses the gateway. A request is the job's own words, so each reader refuses whatever
// could name a file of this machine, another of git's transports, or an option.
namespace stoker::fetch {

inline constexpr const char* kResolveActions = "fetch.resolve_actions";
inline constexpr const char* kActionArchive = "fetch.action_archive";
inline constexpr const char* kDistrustAction = "fetch.distrust_action";
inline constexpr const char* kActionFolder = "fetch.action_folder";
inline constexpr const char* kCheckGit = "fetch.check_git";
inline constexpr const char* kDefaultBranch = "fetch.default_branch";
inline constexpr const char* kMissingRef = "fetch.missing_ref";
inline constexpr const char* kRepository = "fetch.repository";
inline constexpr const char* kTreeChanges = "fetch.tree_changes";
inline constexpr const char* kSnapshot = "fetch.snapshot";
inline constexpr const char* kTool = "fetch.tool";

// In the folder that kTreeChanges answers with.
inline constexpr const char* kChangedFiles = "files";
inline constexpr const char* kRemovedList = "removed";
inline constexpr const char* kCopiedList = "copied";

Object write_action(const ActionReference& action);
Result<ActionReference> read_action_request(const Value& request);

Object write_remote(const Remote& remote);
Result<Remote> read_remote(const Value& request, const Job& job);
Result<std::string> read_ref(const Value& request);

Object write_repository_request(const RepositoryRequest& request);
Result<RepositoryRequest> read_repository_request(const Value& request, const Job& job);

Object write_tool_request(const ToolRequest& request);
Result<ToolRequest> read_tool_request(const Value& request);

}  // namespace stoker::fetch
