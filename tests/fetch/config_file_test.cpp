#include "agent/fetch/git/config_file.hpp"

#include <gmock/gmock.h>

namespace stoker::fetch {
namespace {

TEST(GitConfigFile, QuotesOnlyWhatGitWouldMisread) {
  EXPECT_EQ(config_text({{"gc.auto", "0"}, {"a.B.\"c\".d", "C:\\x"}, {"a.B.\"c\".e", "f#g"}}),
            "[gc]\n\tauto = 0\n[a \"B.\\\"c\\\"\"]\n\td = \"C:\\\\x\"\n\te = \"f#g\"\n");
}

TEST(GitConfigFile, LosesItsTokensAndNothingElse) {
  const GitSettings::value_type token{"http.https://host/.extraheader", authorization_header("t")};
  const GitSettings::value_type header{"http.https://host/.extraheader", "X-Own: 1"};
  const GitSettings::value_type include{"includeIf.gitdir:/a.path", "/git-credentials-1.config"};
  const GitSettings::value_type other{"include.path", "/own.config"};
  EXPECT_EQ(without_tokens(config_text({token, other, include, include})), config_text({other}));
  EXPECT_EQ(without_tokens(config_text({token, header, token})), config_text({header}));
  EXPECT_EQ(without_tokens("[empty]\n\n[a]\r\nb = c"), "[empty]\n\n[a]\r\nb = c");
}

}  // namespace
}  // namespace stoker::fetch
