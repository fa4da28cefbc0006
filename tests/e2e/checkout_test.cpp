#include <ranges>

#include "platform/system.hpp"
#include "tests/e2e/depot.hpp"

namespace stoker::testing {
namespace {

// main is "one" (tagged v1, with a note), "two" and "three". topic adds "side" (tagged topic-1) to
// "two", and pull request 7 merges it. octo/app has the submodule lib, which has the submodule
// leaf.
constexpr std::string_view kRepositories = R"(
  cd "$BOX/server"
  commit() { echo "$1" > "$1"; git add .; git commit -qm "$1"; }
  link() { echo -e "[submodule \"$1\"]\npath = $1\nurl = $2" > .gitmodules; mkdir $1
           git update-index --add --cacheinfo "160000,$(git -C ../../$3 rev-parse HEAD),$1"; }
  (git init -q private/leaf; cd private/leaf; commit seed; commit green)
  (git init -q -b trunk octo/lib; cd octo/lib; commit first; link leaf git@127.0.0.1:private/leaf private/leaf; commit second)
  git init -q octo/app; cd octo/app
  commit one; git tag -am note v1; link lib ../lib octo/lib; commit two
  git checkout -qb topic; commit side; git tag topic-1; git branch topic-b
  git checkout -q main; commit three; git tag light
  git checkout -q --detach; git merge -qm merge topic; git update-ref refs/pull/7/merge HEAD
  git update-ref refs/pull/7/head topic; git checkout -q main
  cd "$BOX/project"; git init -q; git remote add origin "$DEPOT/octo/app"
  git fetch -q origin '+refs/*:refs/server/*')";

// HEAD and the length of its history, the refs, the files, the number of objects, and the outputs.
constexpr std::string_view kLook = R"~(
  set -e; cd "./$1"; git fsck --no-dangling; test ! -e .git/objects/info/alternates
  test "$3" = "$(git rev-parse HEAD)"
  head="$(git symbolic-ref -q --short HEAD || true)@$(git log -1 --format=%s)+$(git rev-list --count HEAD)"
  test ! -e .git/shallow || head+=" shallow"
  refs=$(git for-each-ref --format='%(refname:short)=%(subject)%(if)%(upstream)%(then)^%(end)')
  files=$(find . -name '.git*' -prune -o -type f -printf '%P\n' | sort)
  objects=$(git cat-file --batch-all-objects --batch-check | wc -l)
  echo ">" "$head;" $refs";" $files"; $objects; $2")~";

struct Case {
  std::string version;
  std::string event;  // The ref that the run is for, and after a space its commit if that differs.
  std::string inputs;
  std::string leaves;
};

// What the real actions/checkout leaves. To check that again, set REAL_CHECKOUT to a clone of it.
const std::vector<Case>& cases() {
  static const std::vector<Case> kCases{
      {"v7", "refs/heads/main", "",
       "main@three+1 shallow; main=three^ origin/main=three; one three two; 6; refs/heads/main"},
      {"v4", "refs/heads/main", "",
       "main@three+1 shallow; main=three^ origin/main=three; one three two; 6; refs/heads/main"},
      {"v7", "refs/heads/main main~1", "",
       "main@two+1 shallow; main=two^ origin/main=two; one two; 5; refs/heads/main"},
      {"v7", "refs/heads/main main~1", "fetch-depth: 0",
       "main@two+2; main=two^ origin/main=two origin/topic=side origin/topic-b=side light=three "
       "topic-1=side v1=note; one two; 14; refs/heads/main"},
      {"v7", "refs/heads/main", "fetch-depth: 2",
       "main@three+2 shallow; main=three^ origin/main=three; one three two; 8; refs/heads/main"},
      {"v7", "refs/heads/main", "fetch-depth: 0",
       "main@three+3; main=three^ origin/main=three origin/topic=side origin/topic-b=side "
       "light=three topic-1=side v1=note; one three two; 14; refs/heads/main"},
      {"v7", "refs/heads/main", "fetch-tags: true",
       "main@three+1 shallow; main=three^ origin/main=three light=three topic-1=side v1=note; one "
       "three two; 12; refs/heads/main"},
      {"v4", "refs/heads/main", "fetch-tags: true, fetch-depth: 3",
       "main@three+3 shallow; main=three^ origin/main=three light=three v1=note; one three two; "
       "11; refs/heads/main"},
      {"v7", "refs/tags/v1", "", "@one+1 shallow; v1=note; one; 4; refs/tags/v1"},
      {"v4", "refs/tags/v1", "", "@one+1 shallow; v1=one; one; 3; refs/tags/v1"},
      {"v7", "refs/tags/v1", "fetch-depth: 0",
       "@one+1; origin/main=three origin/topic=side origin/topic-b=side light=three topic-1=side "
       "v1=note; one; 14; refs/tags/v1"},
      {"v7", "refs/tags/light", "fetch-tags: true",
       "@three+1 shallow; light=three topic-1=side v1=note; one three two; 12; refs/tags/light"},
      {"v7", "refs/pull/7/merge", "",
       "@merge+1 shallow; pull/7/merge=merge; one side three two; 7; refs/pull/7/merge"},
      {"v4", "refs/pull/7/merge", "fetch-depth: 2",
       "@merge+3 shallow; pull/7/merge=merge; one side three two; 11; refs/pull/7/merge"},
      {"v7", "refs/pull/7/merge", "fetch-depth: 0",
       "@merge+5; origin/main=three origin/topic=side origin/topic-b=side pull/7/merge=merge "
       "light=three topic-1=side v1=note; one side three two; 16; refs/pull/7/merge"},
      {"v7", "refs/heads/main", "ref: topic",
       "topic@side+1 shallow; topic=side^ origin/topic=side origin/topic-b=side topic-1=side; one "
       "side two; 6; topic"},
      {"v4", "refs/heads/main", "ref: topic, fetch-depth: 0",
       "topic@side+3; topic=side^ origin/main=three origin/topic=side origin/topic-b=side "
       "light=three topic-1=side v1=note; one side two; 14; topic"},
      {"v7", "refs/heads/main", "ref: v1", "@one+1 shallow; v1=note; one; 4; v1"},
      {"v7", "refs/heads/main", "ref: refs/heads/topic",
       "topic@side+1 shallow; topic=side^ origin/topic=side; one side two; 6; refs/heads/topic"},
      {"v7", "refs/heads/main", "ref: refs/tags/topic-1, fetch-depth: 2",
       "@side+2 shallow; topic-1=side; one side two; 8; refs/tags/topic-1"},
      {"v4", "refs/heads/main", "ref: refs/pull/7/head",
       "@side+1 shallow; pull/7/head=side; one side two; 6; refs/pull/7/head"},
      {"v7", "refs/heads/topic", "ref: '${{ github.sha }}'",
       "@side+1 shallow; ; one side two; 6; "},
      {"v4", "refs/heads/topic", "ref: '${{ github.sha }}', fetch-depth: 0",
       "@side+3; origin/main=three origin/topic=side origin/topic-b=side light=three topic-1=side "
       "v1=note; one side two; 14; "},
      {"v7", "refs/heads/main", "repository: octo/lib, path: a/b",
       "trunk@second+1 shallow; trunk=second^ origin/trunk=second; first second; 5; "
       "refs/heads/trunk"},
      {"v4", "refs/heads/main", "repository: private/leaf, fetch-depth: nonsense",
       "main@green+2; main=green^ origin/main=green; green seed; 6; refs/heads/main"},
      // The real one cannot persist credentials for submodules in a path that has an accent.
      {"v7", "refs/heads/main", "submodules: true, persist-credentials: false",
       "main@three+1 shallow; main=three^ origin/main=three; lib/first lib/second one three two; "
       "6; refs/heads/main"},
      {"v4", "refs/heads/main", "submodules: recursive, fetch-depth: 0, persist-credentials: false",
       "main@three+3; main=three^ origin/main=three origin/topic=side origin/topic-b=side "
       "light=three topic-1=side v1=note; lib/first lib/leaf/green lib/leaf/seed lib/second one "
       "three two; 14; refs/heads/main"},
      {"v7", "refs/heads/main", "submodules: recursive, persist-credentials: false",
       "main@three+1 shallow; main=three^ origin/main=three; lib/first lib/leaf/green "
       "lib/leaf/seed lib/second one three two; 6; refs/heads/main"},
  };
  return kCases;
}

class ServerCheckout : public WithDepot {
 protected:
  void SetUp() override {
    WithDepot::SetUp();
    if (IsSkipped()) return;
    shell(kRepositories);
    box_.write("look.sh", kLook);
    trigger("refs/heads/main");
    if (const auto real = platform::environment().get("REAL_CHECKOUT"); !real.empty()) {
      shell(concat(R"(mkdir "$BOX/server/actions"; ln -s ')", real,
                   R"(' "$BOX/server/actions/checkout")"));
      static_cast<void>(link_conda_forge());  // For Node 24, which it can do without.
      environment_.set("STOKER_BUILTIN_ACTIONS", "false");
    }
  }

  void trigger(std::string_view event) const {
    const auto words = split(event, ' ');
    shell(concat("git checkout -q --detach $(git -C \"$BOX/server/octo/app\" rev-parse ",
                 words.back(), ")"));
    box_.write("event.json", concat(R"({"ref": ")", words.front(), R"("})"));
  }

  // Naming the server makes it take that and not the working tree.
  [[nodiscard]] std::string step(std::string_view inputs, std::string_view version = "v7") {
    const auto id = concat("c", ++steps_);
    return concat("- {id: ", id, ", uses: actions/checkout@", version,
                  ", with: {github-server-url: '", url_, "', ", inputs,
                  "}}\n- run: bash \"$BOX/look.sh\" '", contains(inputs, "a/b") ? "a/b" : "",
                  "' '${{ steps.", id, ".outputs.ref }}' ${{ steps.", id, ".outputs.commit }}\n");
  }

  [[nodiscard]] RunResult run_steps(const std::string& steps,
                                    std::string_view token = "right-token",
                                    Strings options = {}) const {
    options.insert(options.end(), {"--server-url", url_, "--payload", "../event.json", "--secret",
                                   concat("GITHUB_TOKEN=", token)});
    return run_job("steps:\n" + steps, options);
  }

  void expect_as_listed(const Case& one) {
    trigger(one.event);
    const auto result = run_steps(step(one.inputs, one.version));
    EXPECT_EQ(result.seen() + result.errors(), one.leaves)
        << one.version << " " << one.event << " " << one.inputs;
  }

  int steps_ = 0;
};

TEST_F(ServerCheckout, LeavesWhatTheRealActionDoes) {
  for (const auto& one : cases()) expect_as_listed(one);
}

TEST_F(ServerCheckout, LeavesTheSameWhileItsMirrorIsShallow) {
  for (const auto& one : std::views::reverse(cases())) {
    if (!contains(one.inputs, "fetch-depth: 0")) expect_as_listed(one);
  }
}

TEST_F(ServerCheckout, LeavesWhatTheRealActionDoesInAFolderThatIsUsedAgain) {
  std::string steps;
  for (const auto* inputs :
       {"", "ref: topic, clean: false", "ref: v1", "fetch-depth: 0", "ref: refs/pull/7/merge"})
    steps += step(inputs) + "- run: touch litter; echo changed > one\n";
  EXPECT_EQ(
      run_steps(steps).seen(),
      "main@three+1 shallow; main=three^ origin/main=three; one three two; 6; refs/heads/main|"
      "topic@side+1 shallow; topic=side^ origin/main=three origin/topic=side origin/topic-b=side "
      "topic-1=side; litter one side two; 9; topic|"
      "@one+1 shallow; origin/main=three origin/topic=side origin/topic-b=side topic-1=side "
      "v1=note; one; 12; v1|"
      "main@three+3; main=three^ origin/main=three origin/topic=side origin/topic-b=side "
      "light=three topic-1=side v1=note; one three two; 14; refs/heads/main|"
      "@merge+1 shallow; origin/main=three origin/topic=side origin/topic-b=side "
      "pull/7/merge=merge light=three topic-1=side v1=note; one side three two; 16; "
      "refs/pull/7/merge");
}

TEST_F(ServerCheckout, AWarmMirrorOpensOnlyToATokenThatTheServerTakes) {
  const auto commit = shell(R"(git -C "$BOX/server/private/leaf" rev-parse HEAD)");
  const auto everything = step("repository: private/leaf, fetch-depth: 0");
  const auto by_commit = step(concat("repository: private/leaf, ref: '", commit, "'"));
  ASSERT_EQ(run_steps(everything + by_commit).conclusion(), "success");
  const auto refused = run_steps(by_commit, "wrong-token");
  EXPECT_EQ(refused.seen(), "");
  EXPECT_THAT(refused.errors(), HasSubstr("that the token may read it"));
}

TEST_F(ServerCheckout, TheTokenServesLaterStepsButIsInNoCommandLineAndIsGoneAfterwards) {
  shell(
      R"~(mkdir "$BOX/spy"; printf '#!/bin/sh\necho "$*" >> "$BOX/out/commands"; exec %s "$@"\n' "$(type -P git)" > "$BOX/spy/git"
            chmod +x "$BOX/spy/git")~");
  add_to_path(box_.path() / "spy");
  box_.write("completed.sh", R"~(
    echo "> left: $(grep -rlE 'extraheader|\[include' . "$BOX/runner" "$RUNNER_TEMP" --include='*config' | wc -l)")~");
  const auto result =
      run_steps(step("submodules: recursive") +
                    "- run: git -C lib/leaf fetch -q && git ls-remote -q $DEPOT/private/leaf\n",
                "right-token", {"--hook-job-completed", "../completed.sh"});
  EXPECT_EQ(result.conclusion(), "success") << result.errors();
  EXPECT_THAT(result.seen(), ::testing::EndsWith("|left: 0"));
  EXPECT_THAT(box_.read("out/commands"),
              ::testing::AllOf(HasSubstr("fetch"), Not(HasSubstr("right-token")),
                               Not(HasSubstr("eC1hY2Nlc3M"))));
}

TEST_F(ServerCheckout, RepairsADamagedWorkspaceOrMirror) {
  std::string steps = step("");
  const std::string overwrite =
      R"(dd if=/dev/zero of="$p" bs=1 seek=200 count=64 conv=notrunc; done)";
  Strings damages{"touch .git/{index,HEAD,config,shallow}.lock .git/refs/remotes/origin/main.lock",
                  "rm -f .git/objects/pack/*", "echo garbage > .git/HEAD",
                  "echo garbage > .git/index", "git sparse-checkout set --no-cone /one"};
  // A power cut leaves files empty.
  for (const char* files : {"* -type f", ".git/objects -type f", ".git/refs .git/shallow -type f"})
    damages.push_back(concat("find ", files, " -exec chmod +w {} + -exec truncate -s 0 {} +"));
  const Strings of_mirror{
      "rm -rf .git; touch \"$MIRROR\"/{shallow,packed-refs,refs/heads/main}.lock",
      "rm -rf .git \"$MIRROR\"/objects/pack/*",
      R"(rm -rf .git; for p in "$MIRROR"/objects/pack/*.pack; do chmod +w "$p"; )" + overwrite,
      "rm -rf .git \"$MIRROR\"/HEAD"};
  // No step of a fresh machine can reach the mirror.
  if (!is_fresh_pass()) damages.insert(damages.end(), of_mirror.begin(), of_mirror.end());
  for (const auto& damage : damages)
    steps += concat("- run: MIRROR=$(echo \"$STOKER_DIR\"/_work/_cache/git/*/); ", damage, "\n",
                    step(""));
  const auto result = run_steps(steps);
  EXPECT_EQ(result.seen(), join(Strings(damages.size() + 1, cases().front().leaves), "|"))
      << result.errors();
}

TEST_F(ServerCheckout, RepairsASubmoduleWithAStaleLock) {
  const auto result =
      run_steps(step("submodules: true") + "- run: touch .git/modules/lib/index.lock\n" +
                step("submodules: true"));
  EXPECT_EQ(result.conclusion(), "success") << result.errors();
}

TEST_F(ServerCheckout, AnOldVersionTakesTagsOnATagsPush) {
  trigger("refs/tags/v1");
  const auto result = run_steps(step("fetch-tags: true", "v4"));
  EXPECT_THAT(result.seen(), HasSubstr("v1=note; one;")) << result.errors();
  EXPECT_EQ(result.lines_after("Making the mirror anew"), "");
}

TEST_F(ServerCheckout, KeepsOneTokenWhereThatVersionOfTheActionWould) {
  const std::string count =
      R"~(- run: echo "headers $(git config --local --get-regexp extraheader | wc -l) of $(git config --get-regexp extraheader | wc -l)")~"
      "\n";
  std::string steps;
  for (const auto* version : {"v7", "v7", "v4", "v4", "v7"}) steps += step("", version) + count;
  steps += step("persist-credentials: false") + count + step("", "v4");
  box_.write("completed.sh", "echo left $(grep -c extraheader .git/config)");
  const auto result = run_steps(steps, "right-token", {"--hook-job-completed", "../completed.sh"});
  EXPECT_EQ(result.lines_after("headers "), "0 of 1|0 of 1|1 of 1|1 of 1|0 of 1|0 of 0");
  EXPECT_EQ(result.lines_after("left "), "0");
}

TEST_F(ServerCheckout, SlotsShareOneMirror) {
  const auto result = run_steps(step("") + "strategy: {matrix: {n: [1, 2, 3, 4]}}\n", "right-token",
                                {"--slots", "4"});
  EXPECT_EQ(result.seen(), join(Strings(4, cases().front().leaves), "|"));
  EXPECT_EQ(shell(R"(ls "$BOX"/runner/_work/_cache/git/*/objects/pack/*.pack | wc -l)"), "1");
}

TEST_F(ServerCheckout, FollowsAServerWhoseBranchesHaveChangedShape) {
  const auto result =
      run_steps(step("ref: refs/heads/topic") +
                "- run: cd \"$BOX/server/octo/app\"; git branch -m topic topic/next\n" +
                step("ref: refs/heads/topic/next"));
  EXPECT_THAT(result.seen(),
              HasSubstr("|topic/next@side+1 shallow; topic/next=side^ origin/topic/next=side;"));
  EXPECT_EQ(result.lines_after("Making the mirror anew"), "");
}

TEST_F(ServerCheckout, TakesARepositoryWithLongerIds) {
  shell(
      R"(git init -q --object-format=sha256 "$BOX/server/octo/new"; cd "$BOX/server/octo/new"; touch f; git add f; git commit -qm only)");
  EXPECT_THAT(run_steps(step("repository: octo/new, ref: main")).seen(), HasSubstr("main@only+1"));
}

TEST_F(ServerCheckout, SaysWhatIsMissingAndWhatThereIs) {
  const auto errors_of = [&](std::string_view inputs) { return run_steps(step(inputs)).errors(); };
  EXPECT_EQ(errors_of("ref: absent"), concat("Cannot check out ", url_,
                                             "/octo/app: it has no branch or tag 'absent'. It has "
                                             "main, topic, topic-b, light, topic-1, v1."));
  EXPECT_THAT(errors_of("ref: refs/heads/absent"),
              HasSubstr("it has no ref 'refs/heads/absent'. It has main,"));
  EXPECT_THAT(errors_of("ref: a" + std::string(39, '1')), HasSubstr("it has no commit a111"));
  EXPECT_THAT(errors_of("repository: octo/absent, ref: main"),
              HasSubstr("Check the repository's name"));
  EXPECT_THAT(errors_of("path: ../elsewhere"), HasSubstr("elsewhere' is not under"));
  trigger("refs/tags/v1 main");
  EXPECT_THAT(errors_of(""), HasSubstr("its tag refs/tags/v1 no longer points to"));
}

TEST_F(ServerCheckout, LeavesAForksCodeUnderTheBasesSecretsToTheRealAction) {
  box_.write("event.json",
             R"({"repository": {"id": 1}, "pull_request": {"head": {"repo": {"id": 2}}}})");
  const auto result = run_steps(step("") + step("ref: refs/pull/7/head"), "right-token",
                                {"--event", "pull_request_target"});
  EXPECT_THAT(result.lines_after("Using "),
              ::testing::StartsWith(
                  "stoker's built-in actions/checkout|the real actions/checkout: it decides"));
}

}  // namespace
}  // namespace stoker::testing
