#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

using ::testing::AllOf;

class Terminal : public EndToEnd {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("a pseudo-terminal");
    REQUIRE_TOOL("python3");
    write_job(R"~(
      steps:
        - name: Boil
          run: |
            echo ::group::quiet; echo "folded $?"; echo ::endgroup::
            printf '\e[32mgreen\e[0m\e[2J\e]0;title\a end\n'
            echo ::group::loud; echo "before $?"; echo ::error::burst; exit 1)~");
  }

  [[nodiscard]] std::string run_on_terminal(std::string_view options = "") const {
    return shell(concat(
        R"~(python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$STOKER" run ci.yml --no-hold )~",
        options));
  }
};

TEST_F(Terminal, ColoursFoldsAndShowsWhatIsRunning) {
  EXPECT_THAT(run_on_terminal(),
              AllOf(HasSubstr("▸ quiet"), Not(HasSubstr("\nfolded 0")), HasSubstr("before 0\r\n"),
                    HasSubstr("\x1b[1;31mError: burst"), HasSubstr("\x1b[32mgreen\x1b[0m end"),
                    HasSubstr("● \x1b[0m\x1b[1mt\x1b[0m"), HasSubstr("\x1b[J\r\nJOB  RUN"),
                    HasSubstr("\x1b[1;31mfailure")));
  EXPECT_THAT(run_on_terminal("--unfold"), HasSubstr("folded 0\r\n"));
}

TEST_F(Terminal, IsPlainInAPipeOrWithNoColor) {
  const auto is_plain = AllOf(HasSubstr("Z ##[group]quiet"), HasSubstr("Z folded 0"),
                              Not(HasSubstr("\x1b[1;31m")), Not(HasSubstr("●")));
  EXPECT_THAT(run().output, is_plain);
  environment_.set("NO_COLOR", "1");
  EXPECT_THAT(run_on_terminal(), is_plain);
}

}  // namespace
}  // namespace stoker::testing
