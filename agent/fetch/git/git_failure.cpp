#include "agent/fetch/git/git_failure.hpp"

#include <algorithm>
#include <array>

#include "common/text/text.hpp"

namespace stoker::fetch {
namespace {

// Each has a space inside, which no name of a repository, ref or host has.
constexpr std::array kSignsOfPassing{"returned error: 5",
                                     "returned error: 429",
                                     "tunnel failed, response 5",
                                     "received http code 5",
                                     "could not resolve ",
                                     "failed to connect",
                                     "couldn't connect",
                                     "unable to connect",
                                     "connection reset",
                                     "connection refused",
                                     "connection was ",
                                     "connection closed",
                                     "openssl ssl_connect",
                                     " timed out",
                                     "early eof",
                                     " hung up",
                                     "empty reply from",
                                     "recv failure",
                                     "send failure",
                                     "rpc failed"};
constexpr std::array kSignsOfMissingRef{"couldn't find remote ref", "not our ref",
                                        "unadvertised object", "invalid refspec"};

// A folder's name may have spaces, but git quotes it.
std::string without_quotations(std::string_view text) {
  std::string words;
  while (const auto halves = split_once(text, " '")) {
    words += concat(halves->before, " ");
    text = split_once(halves->after, "'").value_or(Halves()).after;
  }
  return concat(words, text);
}

}  // namespace

GitFailure classify_git_failure(std::string_view message) {
  const auto words = to_lower(without_quotations(message));
  const auto is_there = [&](const char* sign) { return contains(words, sign); };
  if (std::ranges::any_of(kSignsOfMissingRef, is_there)) return GitFailure::missing_ref;
  return std::ranges::any_of(kSignsOfPassing, is_there) ? GitFailure::passing : GitFailure::other;
}

}  // namespace stoker::fetch
