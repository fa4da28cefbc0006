#include "agent/fetch/git/git_failure.hpp"

#include <gtest/gtest.h>

namespace stoker::testing {
namespace {

using fetch::classify_git_failure;
using fetch::GitFailure;

TEST(GitFailures, TroubleWithTheNetworkOrTheServerMayPass) {
  for (const auto* message :
       {"fatal: unable to access 'https://h/a/b/': The requested URL returned error: 503",
        "fatal: unable to access 'https://h/a/b/': The requested URL returned error: 429",
        "fatal: unable to access 'https://h/a/b/': Could not resolve host: h",
        "fatal: unable to access 'https://h/a/b/': Failed to connect to h port 443 after 0 ms",
        "fatal: unable to access 'https://h/a/b/': Recv failure: Connection reset by peer",
        "fatal: unable to access 'https://h/a/b/': CONNECT tunnel failed, response 502",
        "fatal: the remote end hung up unexpectedly", "fatal: early EOF"})
    EXPECT_EQ(classify_git_failure(message), GitFailure::passing) << message;
}

TEST(GitFailures, NamesThatGitRepeatsDoNotCount) {
  for (const auto* message :
       {"fatal: repository 'https://h/octo/connect/' not found",
        "fatal: Authentication failed for 'https://connect.example/a/b/'",
        "fatal: unable to access 'https://h/a/ssl_connect/': The requested URL returned error: 403",
        "fatal: https://h/octo/connection/info/refs not valid: is this a git repository?",
        "fatal: '/srv/it timed out/not our ref/a/b' does not appear to be a git repository",
        "fatal: unable to access 'https://h/a/b/': CONNECT tunnel failed, response 407"})
    EXPECT_EQ(classify_git_failure(message), GitFailure::other) << message;
  EXPECT_EQ(classify_git_failure("fatal: couldn't find remote ref refs/heads/connect"),
            GitFailure::missing_ref);
}

}  // namespace
}  // namespace stoker::testing
