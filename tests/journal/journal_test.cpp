#include <gmock/gmock.h>

#include <thread>

#include "agent/journal/reader.hpp"
#include "agent/journal/writer.hpp"
#include "tests/support/files.hpp"

namespace stoker::journal {
namespace {

using ::testing::HasSubstr;

constexpr auto kLongest = LineSplitter::kLongestLine;

class Journal : public ::testing::Test {
 protected:
  Writer open() {
    return *Writer::open(folder_, [] {});
  }

  // The log's lines, without their timestamps.
  Strings logged() {
    const auto log = sandbox_.read("job.log");
    Strings lines;
    for (const auto line : split_lines(log))
      lines.emplace_back(split_once(line, "Z ").value_or(Halves{{}, line}).after);
    return lines;
  }

  testing::Sandbox sandbox_;
  JobFolder folder_{sandbox_.path()};
};

TEST(LineSplitter, GivesTheSameLinesWhereverThePipeCuts) {
  const std::string_view output = "one\r\ntwo\rthree\n\n\r\rlast";
  for (std::size_t first = 0; first <= output.size(); ++first) {
    for (std::size_t second = first; second <= output.size(); ++second) {
      std::string lines;
      const auto collect = [&](const Line& line) { lines += concat(line.text, "|"); };
      LineSplitter splitter;
      splitter.feed(output.substr(0, first), collect);
      splitter.feed(output.substr(first, second - first), collect);
      splitter.feed(output.substr(second), collect);
      splitter.finish(collect);
      ASSERT_EQ(lines, "one|two|three||||last|") << first << " " << second;
    }
  }
}

TEST(LineSplitter, CutsALongLineBetweenCharactersAndLosesNothing) {
  const auto line = concat(std::string(kLongest - 1, 'x'), "🔥", std::string(kLongest, 'y'));
  std::string joined;
  std::vector<bool> continuations;
  LineSplitter splitter;
  splitter.feed(line + "\n", [&](const Line& piece) {
    EXPECT_LE(piece.text.size(), kLongest);
    EXPECT_EQ(find_invalid_utf8(piece.text), std::string_view::npos);
    joined += piece.text;
    continuations.push_back(piece.is_continuation);
  });
  EXPECT_TRUE(joined == line);
  EXPECT_EQ(continuations, (std::vector{false, true, true}));
}

TEST_F(Journal, AMaskHoldsAcrossTheCutOfALongLine) {
  const std::string secret = "SECRET-ACROSS";
  auto writer = open();
  writer.masker().add(secret);
  const std::vector<std::size_t> overhangs{0, 1, 6, secret.size() - 1, secret.size()};
  for (const auto before_cut : overhangs) {
    std::size_t hidden = 0;
    LineSplitter splitter;
    splitter.feed(concat(std::string(kLongest - before_cut, '.'), secret, ".\n"),
                  [&](const Line& line) { writer.log("", line, hidden); });
  }
  ASSERT_TRUE(writer.flush());
  const auto lines = logged();
  ASSERT_EQ(lines.size(), 2 * overhangs.size());
  for (const auto& line : lines) EXPECT_EQ(line.find_first_not_of(".*"), std::string::npos);
}

TEST_F(Journal, EventsPointIntoTheLogAndAddUp) {
  auto writer = open();
  writer.log("", "before");
  writer.record(StepBegan{2, "Run ${{ x }}"});
  writer.log("##[error]", "bad \xFF");
  writer.record(Annotated{2, {.message = "bad", .line = 7}});
  writer.record(StepEnded{2, "Run y", Conclusion::failure});
  writer.record(
      JobEnded{{.conclusion = Conclusion::cancelled, .outputs = {{"z", "1"}, {"a", "2"}}}});
  ASSERT_TRUE(writer.flush());

  EXPECT_EQ(logged(), (Strings{"before", "##[error]bad \uFFFD"}));
  const auto events = sandbox_.read("events.jsonl");
  EXPECT_EQ(decode_event(split_lines(events)[0]).value_or(Event()).log_offset,
            sandbox_.read("job.log").find('\n') + 1);
  const auto transcript = read_transcript(folder_, Summaries::kept);
  ASSERT_TRUE(transcript);
  EXPECT_EQ(transcript->steps.at(0).name, "Run y");
  EXPECT_EQ(transcript->annotations.at(0).annotation.line, 7);
  const auto result = transcript->result.value_or(JobResult());
  EXPECT_EQ(result.conclusion, Conclusion::cancelled);
  EXPECT_EQ(result.outputs.keys(), (Strings{"z", "a"}));
}

TEST_F(Journal, AStepsKindDoesNotFollowFromItsNameEvenWhereNoneWasStated) {
  sandbox_.write("events.jsonl",
                 R"({"type":"step_began","step":1,"name":"Set up job","time":"","log_offset":0}
{"type":"step_planned","step":2,"name":"Complete runner","time":"","log_offset":0}
{"type":"step_began","step":2,"name":"Complete runner","time":"","log_offset":0}
{"type":"step_began","step":3,"name":"Complete runner","time":"","log_offset":0}
)");
  auto writer = open();
  writer.record(StepBegan{4, "Complete runner", StepKind::workflow});
  ASSERT_TRUE(writer.flush());
  const auto transcript = read_transcript(folder_);
  std::vector<StepKind> kinds;
  for (const auto& step : transcript->steps) kinds.push_back(step.kind);
  EXPECT_EQ(kinds, (std::vector{StepKind::set_up, StepKind::workflow, StepKind::job_completed_hook,
                                StepKind::workflow}));
}

TEST_F(Journal, AReaderGivesOnlyWholeLinesAndAnotherGoesOnFromItsCursor) {
  Reader reader(folder_.log());
  EXPECT_EQ(*reader.next(), "");
  const auto long_line = std::string(100'000, 'x') + "\n";
  sandbox_.write("job.log", long_line + "hal");
  EXPECT_TRUE(*reader.next() == long_line);
  EXPECT_EQ(*reader.next(), "");
  sandbox_.write("job.log", long_line + "half\n");
  EXPECT_EQ(*Reader(folder_.log(), reader.cursor()).next(), "half\n");
}

TEST_F(Journal, ASecondWriterGoesOnAfterATornLine) {
  sandbox_.write("job.log", "torn");
  sandbox_.write("events.jsonl", R"({"type": "step_be)");
  auto writer = open();
  writer.log("", "next");
  writer.record(JobEnded{});
  ASSERT_TRUE(writer.flush());
  EXPECT_EQ(logged(), (Strings{"torn", "next"}));
  EXPECT_TRUE(read_transcript(folder_)->result);
}

TEST_F(Journal, NoStepOfAJobThatHasEndedIsStillRunning) {
  auto writer = open();
  writer.record(StepBegan{1, "Its end is lost", StepKind::workflow});
  ASSERT_TRUE(writer.flush());
  EXPECT_FALSE(read_transcript(folder_)->steps.at(0).conclusion);
  ASSERT_TRUE(writer.end({}));
  EXPECT_EQ(read_transcript(folder_)->steps.at(0).conclusion, Conclusion::failure);
}

TEST_F(Journal, AFolderFromANewerVersionIsRefused) {
  sandbox_.write("ticket.json", R"({"format": 2})");
  const auto ticket = folder_.ticket();
  ASSERT_FALSE(ticket);
  EXPECT_THAT(ticket.error().one_line(), HasSubstr("A newer stoker wrote it"));
}

TEST_F(Journal, GivesOneTimeToWhatCameAtOnceAndALaterOneToWhatFollows) {
  auto writer = open();
  const auto let_the_clock_move = [] {
    for (const auto start = timestamp_now(); timestamp_now() == start;) std::this_thread::yield();
  };
  writer.at_once([&] {
    writer.log("", "one");
    let_the_clock_move();
    writer.log("", "two");
  });
  writer.log("", "three");
  ASSERT_TRUE(writer.flush());
  const auto log = sandbox_.read("job.log");
  Strings times;
  for (const auto line : split_lines(log)) times.emplace_back(line.substr(0, line.find(' ')));
  ASSERT_EQ(times.size(), 3U);
  EXPECT_EQ(times[0], times[1]);
  EXPECT_LT(times[1], times[2]);
}

}  // namespace
}  // namespace stoker::journal
