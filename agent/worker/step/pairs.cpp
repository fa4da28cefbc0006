#include "agent/worker/step/pairs.hpp"

#include "common/text/text.hpp"

// The messages are the official runner's, word for word, because people search for them.
namespace stoker::worker {
namespace {

struct PairLine {
  std::string_view text;
  bool terminated;
};

PairLine take_pair_line(std::string_view& rest, bool strip_cr) {
  const auto halves = split_once(rest, "\n");
  PairLine line{halves ? halves->before : rest, halves.has_value()};
  rest = halves ? halves->after : "";
  if (strip_cr && line.terminated && line.text.ends_with('\r')) line.text.remove_suffix(1);
  return line;
}

Result<std::string_view> take_block(std::string_view& rest, std::string_view delimiter,
                                    bool strip_cr) {
  const char* start = rest.data();
  std::string_view block;
  while (!rest.empty()) {
    const auto line = take_pair_line(rest, strip_cr);
    if (line.text == delimiter) return block;
    if (!line.terminated) return input_error("Invalid value. EOF marker missing new line.");
    block = {start, line.text.data() + line.text.size()};
  }
  return input_error(concat("Invalid value. Matching delimiter not found '", delimiter, "'"));
}

}  // namespace

Result<> read_pairs(std::string_view text, bool strip_cr, const PairHandler& on_pair) {
  while (!text.empty()) {
    const auto line = take_pair_line(text, strip_cr).text;
    if (line.empty()) continue;
    const auto equals = line.find('=');
    const auto arrows = line.find("<<");
    if (equals == arrows) return input_error(concat("Invalid format '", line, "'"));
    if (equals < arrows) {
      on_pair(line.substr(0, equals), line.substr(equals + 1));
      if (equals == 0) return input_error("Value cannot be null. (Parameter 'name')");
      continue;
    }
    const auto delimiter = line.substr(arrows + 2);
    if (arrows == 0 || delimiter.empty()) {
      return input_error(concat("Invalid format '", line,
                                "'. Name must not be empty and delimiter must not be empty"));
    }
    STOKER_LET(value, take_block(text, delimiter, strip_cr));
    on_pair(line.substr(0, arrows), value);
  }
  return success();
}

}  // namespace stoker::worker
