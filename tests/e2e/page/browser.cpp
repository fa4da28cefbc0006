// The daemon's page, in a real browser.
#include "platform/programs.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class Page : public EndToEnd {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("Chromium");
    REQUIRE_TOOL("chromium");
    REQUIRE_TOOL("python3");
    daemon_.emplace(start({"start"}));
    ASSERT_TRUE(daemon_->wait_for("is serving"));
  }

  // browser.py says what the script can use.
  [[nodiscard]] Program open(std::string_view script) const {
    const auto url = parse_json(stoker({"status", "--json"}).output)["page"].to_string();
    return {*platform::find_program("python3", environment_.get("PATH")),
            {"-B", test_source("e2e/page/browser.py").string(), url, std::string(script)},
            project_,
            environment_};
  }

  static std::string outcome_of(Program browser) {
    browser.wait();
    return replace_all(trim(browser.output()), "\n", "|");
  }

  std::optional<Program> daemon_;
};

TEST_F(Page, ShowsALineWhileItsStepRunsAndCancelsTheJob) {
  write_job(R"~(steps: [{run: 'puppet wait; echo "live $((1 + 1))"; exec sleep 600'}])~");
  auto browser = open(R"~(
    console.log((await until(() => one('main p'))).textContent.split('.')[0]);
    await until(() => one('.row.step .running') && one('.row.group') && one('header').textContent.includes('1 of 1 slots'));
    console.log('running');
    await until(() => one('.log').textContent.includes('live 2'));
    [...document.querySelectorAll('button')].find(button => button.textContent === 'Cancel').click();
    console.log((await until(() => one('.box.cancelled'))).textContent);
    location.hash = 'run=1';
    await until(() => one('.timeline .span.cancelled'));)~");
  ASSERT_TRUE(browser.wait_for("> No job"));
  ASSERT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
  ASSERT_TRUE(browser.wait_for("> running"));
  open_gate();
  EXPECT_EQ(outcome_of(std::move(browser)),
            "> No job has run here yet|> running|> The job was cancelled on request.|done");
}

TEST_F(Page, ShowsWhatAJobWroteAsText) {
  write_job(R"~(
    name: <img src=x onerror=alert(1)>
    steps:
      - name: <script>alert(2)</script>
        run: |
          echo '<a href="javascript:alert(3)">x</a>' > "$GITHUB_STEP_SUMMARY"
          printf '\e[31mred\e[0m \e]8;;javascript:alert(4)\a<b>link</b>\n'
          echo 'error: <svg onload=alert(5)>'; exit 1)~");
  ASSERT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 1);
  EXPECT_EQ(outcome_of(open(R"~(
    await until(() => one('.row.found'));
    console.log(one('main h1').textContent);
    for (const box of document.querySelectorAll('.box pre:not(:empty)')) console.log(box.textContent.trim());
    const red = [...document.querySelectorAll('.row span')].find(span => span.textContent === 'red');
    console.log(red.style.color, red.parentNode.textContent.replace(/^\d+/, ''));
    console.log(document.body.querySelectorAll('img, script, svg, b, [href^=javascript]').length);)~")),
            "> ✕ <img src=x onerror=alert(1)>|> error: <svg onload=alert(5)>|> <a "
            "href=\"javascript:alert(3)\">x</a>|"
            "> rgb(255, 122, 112) red <b>link</b>|> 0|done");
}

// What would freeze a browser is an element for each line.
TEST_F(Page, OpensFoldsAndSearchesALongLogWithFewElements) {
  write_job(
      R"(steps: [{run: 'echo ::group::first; echo hidden-$?; echo ::endgroup::; seq -f line-%g- 200000; exit 1'}])");
  ASSERT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 1);
  EXPECT_EQ(outcome_of(open(R"~(
    const shows = text => one('.log')?.textContent.includes(text);
    const search = text => { one('input').value = text; one('input').dispatchEvent(new Event('input')); };
    await until(() => shows('line-200000-') && one('.row.found'));
    console.log(one('.log').scrollHeight > 4e6, document.querySelectorAll('*').length < 1000);
    search('line-123456-');
    console.log(shows('line-123457-'), shows('line-200000-'), one('input + span').textContent);
    search('line-1-');
    console.log(shows('hidden-0'));
    [...document.querySelectorAll('.row.group')].find(row => row.textContent.endsWith('first')).click();
    console.log(shows('hidden-0'));)~")),
            "> true true|> true false 1 of 1|> false|> true|done");
}

}  // namespace
}  // namespace stoker::testing
