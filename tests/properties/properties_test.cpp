#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "agent/journal/reader.hpp"
#include "agent/journal/writer.hpp"
#include "tests/support/files.hpp"

// CMake gives them a seed. RC_PARAMS="seed=N max_success=M" tries others.
namespace stoker::testing {
namespace {

rc::Gen<std::string> text_of(std::string_view letters) {
  return rc::gen::container<std::string>(rc::gen::elementOf(std::string(letters)));
}

// As a step's output goes, from the pipe's pieces to masked lines.
std::string masked(journal::Masker& masker, std::string_view stream,
                   std::vector<std::size_t> cuts) {
  std::string out;
  std::size_t hidden = 0;
  const auto take = [&](const journal::Line& line) {
    // The padding is for the splitter. Searching a megabyte of it would take most of the time.
    const auto text = line.text.substr(line.text.size() > 4096 ? line.text.size() - 4096 : 0);
    hidden = masker.append_masked(out, concat(text, line.following), text.size(), hidden);
    if (line.following.empty()) out += '\n';
  };
  journal::LineSplitter splitter;
  cuts.push_back(stream.size());
  std::ranges::sort(cuts);
  std::size_t done = 0;
  for (const auto cut : cuts) {
    splitter.feed(stream.substr(done, cut - done), take);
    done = cut;
  }
  splitter.finish(take);
  return out;
}

// The text around a secret shares no letter with it, so any that is left is a leak.
void check_no_cut_unmasks(std::size_t padding) {
  const auto secret = concat("k", *text_of("klmn\"\\/ \n"), "k");
  const auto stream = concat(std::string(padding, '.'), *text_of("01 \r\n\xC3\xA9"), secret,
                             *text_of("01 \r\n"), secret);
  journal::Masker masker;
  masker.add(secret);
  const auto cuts = *rc::gen::container<std::vector<std::size_t>>(
      rc::gen::inRange(padding / 2, stream.size() + 1));
  const auto out = masked(masker, stream, cuts);
  RC_ASSERT(out.find_first_of("klmn") == std::string::npos);
  RC_ASSERT(out == masked(masker, stream, {}));
}

TEST(Properties, NoCutOfTheStreamUnmasksASecret) {
  EXPECT_TRUE(rc::check([] { check_no_cut_unmasks(0); }));
}

TEST(Properties, NorDoesTheCutOfALineThatIsTooLong) {
  EXPECT_TRUE(rc::check([] {
    check_no_cut_unmasks(journal::LineSplitter::kLongestLine -
                         *rc::gen::inRange<std::size_t>(0, 40));
  }));
}

std::string all_lines_of(const Path& file) {
  journal::Reader reader(file);
  std::string text;
  for (auto lines = reader.next(); lines && !lines->empty(); lines = reader.next()) text += *lines;
  return text;
}

Strings beginnings_in(const journal::JobFolder& folder) {
  Strings names;
  const auto transcript = journal::read_transcript(folder);
  RC_ASSERT(transcript.has_value());
  for (const auto& step : transcript->steps) names.push_back(concat(step.number, " ", step.name));
  if (transcript->result) names.emplace_back("ended");
  return names;
}

TEST(Properties, AJournalThatIsCutAtAnyByteReadsAsAPrefixAndCanBeContinued) {
  EXPECT_TRUE(rc::check([] {
    const Sandbox box;
    const journal::JobFolder folder(box.path());
    {
      auto writer = journal::Writer::open(folder, [] {});
      int number = 0;
      for (const auto& name : *rc::gen::container<Strings>(text_of("ab\"\\\n{}"))) {
        writer->record(journal::StepBegan{++number, name});
        writer->log("", *rc::gen::arbitrary<std::string>());
        writer->record(journal::StepEnded{number, name, Conclusion::success});
      }
      writer->record(journal::JobEnded{});
      RC_ASSERT(writer->flush().has_value());
    }
    const auto whole = beginnings_in(folder);
    for (const auto& file : {folder.log(), folder.events()}) {
      const auto bytes = box.read(file);
      const auto kept = bytes.substr(0, *rc::gen::inRange<std::size_t>(0, bytes.size() + 1));
      box.write(file, kept);
      RC_ASSERT(all_lines_of(file) == kept.substr(0, kept.rfind('\n') + 1));
    }
    const auto cut = beginnings_in(folder);
    RC_ASSERT(cut.size() <= whole.size() && std::equal(cut.begin(), cut.end(), whole.begin()));

    auto next = journal::Writer::open(folder, [] {});
    next->record(journal::StepBegan{999, "later"});
    RC_ASSERT(next->flush().has_value());
    RC_ASSERT(journal::read_transcript(folder)->steps.back().name == "later");
  }));
}

}  // namespace
}  // namespace stoker::testing
