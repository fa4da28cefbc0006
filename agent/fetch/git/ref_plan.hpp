#pragma once

#include <string>
#include <vector>

namespace stoker::fetch {

inline constexpr std::string_view kHeads = "refs/heads/";
inline constexpr std::string_view kTags = "refs/tags/";

// What a checkout is asked for, once the default branch is known.
struct RefRequest {
  std::string ref;         // Whole, bare or empty.
  std::string commit;      // If set, it is taken wherever the ref points by now.
  std::int64_t depth = 1;  // 0 for all history.
  bool fetch_tags = false;
  // Before 6.0.2, actions/checkout fetched only the tags that its history reached, and made the
  // event's tag from the commit.
  bool has_old_tag_rules = false;
  // For a submodule: all that a clone takes, and the commit. The ref is the default branch.
  bool is_clone = false;
};

// One ref, or all that a pattern with a * at its end matches.
struct Transfer {
  std::string source;  // On the server: a name or a commit.
  std::string name;    // The server's name for it, which a mirror uses too.
  std::string local;   // In the checkout. Empty for a commit that gets no ref.
};

struct RefPlan {
  std::vector<Transfer> transfers;
  bool follows_tags = false;
};

// The refs that actions/checkout leaves.
RefPlan plan_refs(const RefRequest& request);

// "a" and "a/b" cannot both be refs, nor on Windows "a" and "A/b".
bool names_clash(std::string_view one, std::string_view other);

// Where a checkout keeps a ref of the server.
std::string local_name_of(std::string_view ref);

}  // namespace stoker::fetch
