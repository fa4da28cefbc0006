#include "tests/e2e/depot.hpp"

namespace stoker::testing {
namespace {

// The machine's $CONDA. Its conda updates an environment, or makes one unless it is told to fail.
class MachinesConda : public WithDepot {
 protected:
  void SetUp() override {
    WithDepot::SetUp();
    if (IsSkipped()) return;
    shell(R"~(mkdir -p "$BOX"/out/conda/{bin,envs,conda-meta}; cd "$BOX/out/conda"
cat > bin/conda <<'END'
#!/bin/sh
[ "$3" = --prefix ] || exit 0
! grep -q absent "$6" && mkdir -p "$4/conda-meta" && echo "==> by a job <==" > "$4/conda-meta/history"
END
chmod +x bin/conda)~");
  }

  [[nodiscard]] RunResult set_up_with(std::string_view package) const {
    write("lab.yml", concat("dependencies: [", package, "]"));
    return run_job(R"~(steps:
      - uses: actions/checkout@v4
      - run: echo "CONDA=$BOX/out/conda" >> "$GITHUB_ENV"
      - {uses: conda-incubator/setup-miniconda@v3, with: {environment-file: lab.yml}}
      - run: |
          cd "$CONDA/envs/test"; echo ">" $(ls); touch jobs; echo more >> conda-meta/history)~",
                   {"--isolation", "host"});
  }

  void make_operators_environment() const {
    shell(R"(cd "$BOX/out/conda/envs"; rm -rf test; mkdir -p test/conda-meta; touch test/operators
             echo "==> by hand <==" > test/conda-meta/history)");
  }
};

TEST_F(MachinesConda, AJobsEnvironmentIsMadeAnewButNotOneThatHasTakenItsPlace) {
  for (int job = 0; job < 2; ++job) EXPECT_EQ(set_up_with("kit").seen(), "conda-meta");
  make_operators_environment();
  EXPECT_EQ(set_up_with("kit").seen(), "conda-meta operators");
  EXPECT_EQ(set_up_with("kit").seen(), "conda-meta jobs operators");
}

TEST_F(MachinesConda, AFailureLeavesNoClaimToTheName) {
  EXPECT_THAT(set_up_with("absent").errors(), HasSubstr("Cannot install absent"));
  make_operators_environment();
  EXPECT_EQ(set_up_with("kit").seen(), "conda-meta operators");
}

}  // namespace
}  // namespace stoker::testing
