#include "common/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <optional>
#include <set>

#include "common/text/text.hpp"
#include "common/text/unicode.hpp"

namespace stoker::yaml {
namespace {

constexpr std::size_t kMostNodes = 200'000;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> options) {
  return std::ranges::find(options, text) != options.end();
}

std::optional<double> core_number(std::string_view text) {
  const char* end = text.data() + text.size();
  if (text.starts_with("0x") || text.starts_with("0o")) {
    std::uint64_t whole = 0;
    const auto parsed = std::from_chars(text.data() + 2, end, whole, text[1] == 'x' ? 16 : 8);
    if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
    return static_cast<double>(whole);
  }
  if (is_one_of(text, {".nan", ".NaN", ".NAN"})) return std::numeric_limits<double>::quiet_NaN();
  const double sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (is_one_of(text, {".inf", ".Inf", ".INF"})) {
    return sign * std::numeric_limits<double>::infinity();
  }
  if (text.empty() || !(is_digit(text.front()) || text.front() == '.')) return std::nullopt;
  double number = 0;
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return sign * number;
}

Kind core_kind(std::string_view text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return Kind::null;
  if (is_one_of(text, {"true", "True", "TRUE", "false", "False", "FALSE"})) return Kind::boolean;
  return core_number(text) ? Kind::number : Kind::string;
}

std::string_view view_of(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

Position position_of(const yaml_mark_t& mark) {
  return {static_cast<int>(mark.line + 1), static_cast<int>(mark.column + 1)};
}

std::string advice_for(std::string_view problem, std::string_view context, std::string_view text) {
  // It comes with text copied from a web page, and cannot be seen.
  if (const auto offset = text.find(":\u00A0"); offset != std::string_view::npos) {
    return concat("Line ", position_at(text, offset).line,
                  " has a no-break space after a colon. Type an ordinary space.");
  }
  if (contains(problem, "tab") || contains(problem, "cannot start any token")) {
    return "Indent with spaces, not tabs, and quote a value that starts with @, ` or %.";
  }
  if (contains(problem, "mapping values are not allowed")) {
    return "Check the indentation, and quote a value that holds \": \".";
  }
  if (contains(context, "quoted scalar")) return "Close the quotation mark.";
  if (contains(context, "flow")) return "Close the bracket, or quote the whole value.";
  return "Check the indentation and the quotation marks on this line and the one before.";
}

// What a subtree costs once it is expanded.
struct Weight {
  std::size_t nodes = 0;
  std::size_t bytes = 0;
  int depth = 0;
};

Weight weigh(const Node& node) {
  Weight weight{.nodes = 1, .bytes = node.text.size()};
  const auto add = [&](const Node& child) {
    const auto inner = weigh(child);
    weight.nodes += inner.nodes;
    weight.bytes += inner.bytes;
    weight.depth = std::max(weight.depth, inner.depth + 1);
  };
  for (const auto& item : node.items) add(item);
  for (const auto& entry : node.entries) {
    add(entry.key);
    add(entry.value);
  }
  return weight;
}

// Keys written out win over merged ones, and earlier merged mappings over later ones.
Result<> merge_into(Node& mapping, Node& source, std::set<std::string>& keys) {
  if (source.kind == Kind::sequence) {
    for (auto& item : source.items) STOKER_TRY(merge_into(mapping, item, keys));
    return success();
  }
  if (source.kind != Kind::mapping) {
    return input_error("only mappings can be merged", "Write \"<<: *name\", naming a mapping.")
        .at(source.position);
  }
  for (auto& entry : source.entries) {
    if (keys.insert(entry.key.text).second) mapping.entries.push_back(std::move(entry));
  }
  return success();
}

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()),
                                 text.size());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Result<Node> read_stream() {
    Node root{.position = {1, 1}};
    do {
      STOKER_TRY(advance());
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      STOKER_TRY(advance());
      STOKER_LET(document, read_node(0));
      if (document.kind == Kind::null) continue;  // A stray "---" at either end does no harm.
      if (root.kind != Kind::null) {
        return input_error("the file holds a second YAML document",
                           "Remove the \"---\" before it, or split the file.")
            .at(document.position);
      }
      root = std::move(document);
    } while (event_.type != YAML_STREAM_END_EVENT);
    return root;
  }

 private:
  [[nodiscard]] Position here() const { return position_of(event_.start_mark); }

  Result<> advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 1) return success();
    const std::string_view problem = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.error == YAML_READER_ERROR) {
      return input_error(concat("invalid YAML: ", problem), "Remove the character.")
          .at(position_at(text_, parser_.problem_offset));
    }
    const std::string_view context = parser_.context != nullptr ? parser_.context : "";
    // An open quote or bracket is noticed far from where it was opened.
    const bool left_open = contains(context, "quoted scalar") || contains(context, "a flow ") ||
                           contains(context, "simple key");
    return input_error(concat("invalid YAML: ", problem, context.empty() ? "" : " ", context),
                       advice_for(problem, context, text_))
        .at(position_of(left_open ? parser_.context_mark : parser_.problem_mark));
  }

  Result<> charge(const Weight& weight, int depth) {
    spent_.nodes += weight.nodes;
    spent_.bytes += weight.bytes;
    if (depth + weight.depth > kDeepestNesting) {
      return input_error(concat("the file is nested more than ", kDeepestNesting, " levels deep"),
                         "Flatten it.")
          .at(here());
    }
    if (spent_.nodes <= kMostNodes && spent_.bytes <= 2 * kLargestDocument) return success();
    return input_error(concat("with its aliases expanded, the file has more than ", kMostNodes,
                              " values or 10 MB of text"),
                       "Use fewer aliases, or split the file.")
        .at(here());
  }

  Result<Node> read_node(int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return read_alias(depth);
    const bool scalar = event_.type == YAML_SCALAR_EVENT;
    STOKER_TRY(charge({1, scalar ? event_.data.scalar.length : 0, scalar ? 0 : 1}, depth));
    Node node{.position = here()};
    std::string anchor;
    if (scalar) {
      anchor = view_of(event_.data.scalar.anchor);
      STOKER_TRY(read_scalar(node));
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor = view_of(event_.data.sequence_start.anchor);
      STOKER_TRY(read_sequence(node, depth + 1));
    } else {
      anchor = view_of(event_.data.mapping_start.anchor);
      STOKER_TRY(read_mapping(node, depth + 1));
    }
    if (!anchor.empty()) {
      STOKER_TRY(charge(weigh(node), depth));  // The anchor keeps a copy.
      anchors_[anchor] = node;
    }
    return node;
  }

  Result<Node> read_alias(int depth) {
    const std::string name(view_of(event_.data.alias.anchor));
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) {
      return input_error(concat("the alias *", name, " has no anchor"),
                         concat("Define &", name, " further up, or quote the value."))
          .at(here());
    }
    STOKER_TRY(charge(weigh(found->second), depth));
    return found->second;
  }

  Result<> read_scalar(Node& node) const {
    const auto& scalar = event_.data.scalar;
    node.text.assign(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const auto tag = view_of(scalar.tag);
    if (!tag.empty() && !tag.starts_with("tag:yaml.org,2002:")) {
      return input_error(concat("\"", tag, "\" is read as a YAML tag"),
                         "Quote a value that starts with \"!\", or write it as ${{ !... }}.")
          .at(here());
    }
    const bool typed = tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE : tag != YAML_STR_TAG;
    node.kind = typed ? core_kind(node.text) : Kind::string;
    if (tag.empty() || !typed) return success();
    const bool fits = (tag == YAML_NULL_TAG && node.kind == Kind::null) ||
                      (tag == YAML_BOOL_TAG && node.kind == Kind::boolean) ||
                      (is_one_of(tag, {YAML_INT_TAG, YAML_FLOAT_TAG}) && node.kind == Kind::number);
    if (fits && scalar.style == YAML_PLAIN_SCALAR_STYLE) return success();
    return input_error(
               concat("the tag !!", tag.substr(tag.rfind(':') + 1), " does not fit this value"),
               "Remove it. Only !!str, and on unquoted values !!null, !!bool, !!int and !!float, "
               "are known.")
        .at(here());
  }

  Result<> read_sequence(Node& node, int depth) {
    node.kind = Kind::sequence;
    while (true) {
      STOKER_TRY(advance());
      if (event_.type == YAML_SEQUENCE_END_EVENT) return success();
      STOKER_LET(item, read_node(depth));
      node.items.push_back(std::move(item));
    }
  }

  Result<> read_mapping(Node& node, int depth) {
    node.kind = Kind::mapping;
    std::set<std::string> keys;
    Node merged{.kind = Kind::sequence};
    while (true) {
      STOKER_TRY(advance());
      if (event_.type == YAML_MAPPING_END_EVENT) return merge_into(node, merged, keys);
      STOKER_LET(key, read_node(depth));
      if (!key.is_scalar()) {
        return input_error("a key must be plain text", "Quote a value that starts with { or [.")
            .at(key.position);
      }
      STOKER_TRY(advance());
      STOKER_LET(value, read_node(depth));
      if (key.text == "<<") {
        merged.items.push_back(std::move(value));
      } else if (keys.insert(key.text).second) {
        node.entries.push_back({std::move(key), std::move(value)});
      } else {
        return input_error(concat('"', key.text, "\" is given twice"), "Remove one of the two.")
            .at(key.position);
      }
    }
  }

  std::string_view text_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Node> anchors_;
  Weight spent_;
};

}  // namespace

bool Node::as_boolean() const {
  return equals_ignoring_case(text, "true");
}

double Node::as_number() const {
  return core_number(text).value_or(0);
}

Result<Node> parse(std::string_view text) {
  if (text.size() > kLargestDocument) {
    return input_error("the file is larger than 5 MB",
                       "Move long scripts into files of their own.");
  }
  STOKER_TRY(require_utf8(text));
  return Reader(text.empty() ? "" : text).read_stream();
}

}  // namespace stoker::yaml
