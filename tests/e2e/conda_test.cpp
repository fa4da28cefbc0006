#include "tests/e2e/depot.hpp"

namespace stoker::testing {
namespace {

class Conda : public WithDepot {
 protected:
  void SetUp() override {
    WithDepot::SetUp();
    if (IsSkipped()) return;
    REQUIRE_CONDA_FORGE();
    environment_.set("CONDA_SHELF", is_fresh_pass() ? "warm-*/1/cache/conda" : "conda");
    write("environment.yml", R"(
      name: lab
      channels: [conda-forge, nodefaults]
      dependencies:
        - python=3.10
        - pytest
      variables: {LAB: open})");
    write("test_it.py", "import sys\ndef test_version(): assert sys.version_info[:2] == (3, 10)");
  }

  [[nodiscard]] RunResult run_steps(std::string_view steps, const Strings& options = {}) const {
    return run_job("steps:\n- uses: actions/checkout@v4\n" + unindent(steps), options);
  }

  static std::string work_of(const RunResult& result) {
    const auto count = [&](std::string_view start) {
      return std::ranges::count_if(result.log,
                                   [&](const auto& line) { return line.starts_with(start); });
    };
    return concat(count("Solved the environment"), " solved, ", count("Reused the environment"),
                  " reused");
  }
};

TEST_F(Conda, MinicondaIsActiveInLaterStepsAndTheNextJobGetsItUnchanged) {
  REQUIRE_TOOL("pwsh");
  const auto* steps = R"~(
    - uses: conda-incubator/setup-miniconda@v3
      with: {environment-file: environment.yml, activate-environment: lab}
    - run: |
        pytest -q; echo "> $LAB ${CONDA_PREFIX#$CONDA}"
        python -c 'import six' 2>/dev/null || echo "> no six"; test ! -e "$CONDA/envs/other"
        conda install -q six; python -c 'import six'
        echo 'raise SystemExit(9)' > "$(python -c 'import pytest; print(pytest.__file__)')"
        conda create -q -n other; conda activate other; echo "> $CONDA_DEFAULT_ENV"
    - shell: bash -l {0}
      run: test "$(command -v python)" = "$CONDA/envs/lab/bin/python"; conda activate base; echo "> login $CONDA_DEFAULT_ENV"
    - shell: pwsh
      run: python -c "import six"; conda activate other; "> pwsh $env:CONDA_DEFAULT_ENV")~";
  for (const auto* work : {"2 solved, 0 reused", "0 solved, 2 reused"}) {
    const auto result = run_steps(steps);
    EXPECT_EQ(result.seen(), "open /envs/lab|no six|other|login base|pwsh other") << result.output;
    EXPECT_EQ(work_of(result), work);
  }
  EXPECT_EQ(shell("ls -A ~ | grep -c -E 'condarc|profile|bashrc' || true"), "0");
}

TEST_F(Conda, MicromambaTakesSpecsAndSlotsGetCopiesOfOneSolution) {
  REQUIRE_TOOL("pwsh");
  const auto result = run_steps(R"~(
    - id: env
      uses: mamba-org/setup-micromamba@v2
      with: {environment-name: lab, create-args: python=3.10 pytest, cache-environment: true}
    - run: |
        touch "$CONDA_PREFIX/mark-${{ matrix.n }}"
        if [[ ${{ matrix.n }} = 1 ]]; then puppet wait; else puppet open; fi
        pytest -q; micromamba install -qy six; python -c 'import six'
        grep -qF "$(realpath "$CONDA_PREFIX")/bin/python" "$(command -v pytest)"
        echo "> $(ls "${{ steps.env.outputs.environment-path }}"/mark-* | wc -l)"
        conda deactivate; echo "> [$CONDA_PREFIX]"; conda activate lab
    - {shell: 'micromamba-shell {0}', run: pytest -q}
    - {shell: 'bash -el {0}', run: pytest -q}
    - {shell: pwsh, run: 'pytest -q; micromamba deactivate; "> pwsh [$env:CONDA_PREFIX]"'}
    strategy: {matrix: {n: [1, 2]}})~",
                                {"--slots", "2"});
  EXPECT_EQ(result.seen(), "1|[]|pwsh []|1|[]|pwsh []") << result.output;
  // Fresh jobs that run at once have a cache each.
  EXPECT_EQ(work_of(result), is_fresh_pass() ? "2 solved, 0 reused" : "1 solved, 1 reused");
}

TEST_F(Conda, OtherInputsOrAgeBringANewSolution) {
  const auto work_for = [&](std::string_view specs, const Strings& options = {}) {
    return work_of(run_steps(
        concat("- {uses: mamba-org/setup-micromamba@v2, with: {environment-name: z, create-args: ",
               specs, "}}"),
        options));
  };
  EXPECT_EQ(work_for("tzdata"), "1 solved, 0 reused");
  EXPECT_THAT(box_.read("server/requests"), HasSubstr("/channels/conda-forge/noarch/tzdata"));
  EXPECT_EQ(work_for("tzdata"), "0 solved, 1 reused");
  EXPECT_EQ(work_for("tzdata libzlib"), "1 solved, 0 reused");
  shell(R"(sed -i 's/ [0-9]*$/ 1000/' "$BOX"/runner/_work/_cache/$CONDA_SHELF/*.entry)");
  EXPECT_EQ(work_for("tzdata", {"--conda-refresh", "0"}), "0 solved, 1 reused");
  EXPECT_EQ(work_for("tzdata"), "1 solved, 0 reused");
}

TEST_F(Conda, RunsActivationScriptsAndInstallsTheWorkspacesRequirementsForEachJob) {
  shell(R"(
    mkdir -p "$BOX/package"/{info,etc/conda/activate.d} "$BOX/server/own/noarch"; cd "$BOX/package"
    echo 'export KIT="$CONDA_DEFAULT_ENV kit" PATH=/kit:$PATH' > etc/conda/activate.d/kit.sh
    record='{"name": "kit", "version": "1", "build": "0", "build_number": 0, "depends": [], "noarch": "generic"}'
    echo "$record" > info/index.json; echo etc/conda/activate.d/kit.sh > info/files
    python3 -m tarfile -c ../server/own/noarch/kit-1-0.tar.bz2 info etc
    echo '{"packages": {"kit-1-0.tar.bz2": '"$record}}" > ../server/own/noarch/repodata.json)");
  write("conf/env.yml",
        concat("name: lab\nchannels: ['", url_ + "/own",
               "']\ndependencies: [kit, python=3.10, {pip: [--no-index, -r needs.txt]}]"));
  const auto* steps = R"(
    - {uses: mamba-org/setup-micromamba@v2, with: {environment-file: conf/env.yml}}
    - run: echo "> $KIT" $(grep -c /kit <<<"$PATH") $(ls conf))";
  write("conf/needs.txt", "pip");
  EXPECT_EQ(run_steps(steps).seen(), "lab kit 1 env.yml needs.txt");
  write("conf/needs.txt", "absent-package");
  const auto second = run_steps(steps);
  EXPECT_EQ(work_of(second), "0 solved, 1 reused");
  EXPECT_THAT(second.errors(), HasSubstr("absent-package"));
}

TEST_F(Conda, ScriptsThatCallItThemselvesShareAPackageCache) {
  const auto job = concat(
      R"(
    steps:
      - shell: bash -l {0}
        run: ')",
      shell("type -P micromamba"),
      R"( create -qy -p ./env --override-channels -c "$DEPOT/channels/conda-forge" tzdata')");
  for (int i = 0; i < 2; ++i) EXPECT_EQ(run_job(job).conclusion(), "success");
  EXPECT_EQ(shell(R"(grep -c tzdata "$BOX/server/requests")"), "1");
}

TEST_F(Conda, DownloadsMicromambaIfThereIsNoneAndChecksIt) {
  shell(R"~(
    cd "$BOX/server"; name=micromamba-linux-$(uname -m | sed s/x86_//)
    ln -s "$(type -P micromamba)" $name; sha256sum $name > right; echo $name | sha256sum > $name.sha256)~");
  restrict_path_to("bash git mv basename");
  environment_.set("STOKER_MICROMAMBA_URL", url_);
  const auto* steps = "- uses: mamba-org/setup-micromamba@v2\n- run: micromamba --version";
  EXPECT_THAT(run_steps(steps).errors(),
              HasSubstr("its SHA-256 is not the one that its server lists"));
  shell(R"(cd "$BOX/server"; mv right micromamba*.sha256)");
  const auto result = run_steps(steps);
  EXPECT_EQ(result.conclusion(), "success") << result.output;
}

TEST_F(Conda, SaysWhatItCouldNotInstallOrRead) {
  const auto missing = run_steps(
      "- {uses: mamba-org/setup-micromamba@v2, with: {environment-name: x, create-args: "
      "absent=1}}");
  EXPECT_THAT(missing.errors(), HasSubstr("Cannot install absent=1 from conda-forge"));
  EXPECT_EQ(shell(R"(ls "$BOX"/runner/_work/_cache/$CONDA_SHELF)"), "");
  write("environment.yml", "name: x\ndependencies: python");
  EXPECT_THAT(
      run_steps(
          "- {uses: mamba-org/setup-micromamba@v2, with: {environment-file: environment.yml}}")
          .errors(),
      HasSubstr("environment.yml:2:15: \"dependencies\" must be a list"));
}

TEST_F(Conda, LeavesToTheRealActionWhatItCouldNotReuseOrHonour) {
  const auto objection_to = [&](std::string_view step) {
    return run_steps(step, {"--server-url", url_}).lines_after("Using the real ");
  };
  write("local.yml", "name: x\nchannels: [./built]\ndependencies: [kit]");
  write("list.txt", "@EXPLICIT\nhttps://example.com/kit-1-0.conda");
  EXPECT_THAT(
      objection_to("- {uses: mamba-org/setup-micromamba@v2, with: {environment-file: local.yml}}"),
      HasSubstr("the channel ./built"));
  EXPECT_THAT(objection_to("- {uses: mamba-org/setup-micromamba@v2, with: {environment-file: "
                           "list.txt, create-args: six}}"),
              HasSubstr("beside an explicit list"));
  EXPECT_THAT(objection_to("- {uses: conda-incubator/setup-miniconda@v3, with: "
                           "{activate-environment: base, python-version: '3.10'}}"),
              HasSubstr("for the base environment"));
}

}  // namespace
}  // namespace stoker::testing
