#include "agent/workflow/matrix.hpp"

#include <algorithm>

#include "agent/expression/comparison.hpp"
#include "common/text/suggestion.hpp"

namespace stoker::workflow {
namespace {

constexpr std::size_t kMostJobs = 256;
// Exclusions can bring a larger product back under the limit, but it must be built first.
constexpr std::size_t kMostCombinations = 65'536;

Error too_many() {
  return input_error(concat("the matrix has more than ", kMostJobs, " jobs"), "Split the job.");
}

// An object in a pattern names only the members that it cares about.
bool matches(const Value& pattern, const Value& value) {
  if (pattern.is_primitive()) return value.is_primitive() && expression::equal(pattern, value);
  if (pattern.kind() != value.kind()) return false;
  return std::ranges::equal(pattern.items(), value.items(), matches) &&
         std::ranges::all_of(pattern.members(), [&](const auto& member) {
           return matches(member.second, value[member.first]);
         });
}

// Keys that are not dimensions do not count.
bool applies_to(const Value& pattern, const Object& row, const Object& dimensions) {
  return std::ranges::all_of(pattern.members(), [&](const auto& member) {
    return !dimensions.contains(member.first) || matches(member.second, row.get(member.first));
  });
}

void collect_words(const Value& value, Strings& words) {
  if (value.is_primitive() && !value.to_string().empty()) words.push_back(value.to_string());
  for (const auto& item : value.items()) collect_words(item, words);
  for (const auto& [key, member] : value.members()) collect_words(member, words);
}

MatrixRow labelled(Object values) {
  Strings words;
  for (const auto& [key, value] : values) collect_words(value, words);
  return {std::move(values), join(words, ", ")};
}

Result<std::vector<Object>> product_of(const Object& dimensions) {
  std::vector<Object> rows(dimensions.empty() ? 0 : 1);
  for (const auto& [name, values] : dimensions) {
    if (values.items().empty()) {
      return input_error(concat("the matrix has no values for \"", name, '"'),
                         "Give it a list of at least one.");
    }
    if (rows.size() * values.items().size() > kMostCombinations) return too_many();
    std::vector<Object> extended;
    for (const auto& row : rows) {
      for (const auto& value : values.items()) extended.emplace_back(row).set(name, value);
    }
    rows = std::move(extended);
  }
  return rows;
}

Result<> check_patterns(const Value& matrix, std::string_view key) {
  const auto& patterns = matrix[key];
  const auto is_object = [](const Value& item) { return item.is(Value::Kind::object); };
  if (patterns.is(Value::Kind::null) ||
      (patterns.is(Value::Kind::array) && std::ranges::all_of(patterns.items(), is_object))) {
    return success();
  }
  return input_error(concat("the matrix's \"", key, "\" must be a list of mappings"));
}

Result<> exclude(std::vector<Object>& rows, const Value& pattern, const Object& dimensions) {
  for (const auto& [name, value] : pattern.members()) {
    if (dimensions.contains(name)) continue;
    return input_error(concat("\"exclude\" names \"", name, "\", which is not in the matrix"),
                       suggest(name, dimensions.keys()));
  }
  std::erase_if(rows, [&](const Object& row) { return applies_to(pattern, row, dimensions); });
  return success();
}

bool is_constant(const Template& node) {
  return node.kind != Template::Kind::expression && node.kind != Template::Kind::insert &&
         std::ranges::all_of(node.children, is_constant);
}

// The fewest rows that its dimensions can give, up to one more than the limit. An item that is
// computed may be a list, which is spliced in, and that list may be empty.
std::size_t least_product_of(const Template& matrix) {
  std::size_t product = 1;
  for (const auto& [name, values] : matrix.entries()) {
    if (name.text() == "include") continue;
    const auto written = std::ranges::count_if(values.children, [](const Template& item) {
      return item.kind != Template::Kind::expression;
    });
    if (values.kind == Template::Kind::sequence && written > 0)
      product = std::min(product * static_cast<std::size_t>(written), kMostJobs + 1);
  }
  return product;
}

}  // namespace

Result<> check_written_matrix(const Template& matrix) {
  if (!matrix) return success();
  if (is_constant(matrix)) {
    STOKER_LET(value, matrix.evaluate({}));
    const auto rows = expand_matrix(value);
    return rows ? success() : rows.error().at(matrix.position);
  }
  if (matrix["exclude"] || least_product_of(matrix) <= kMostJobs) return success();
  return too_many().at(matrix.position);
}

Result<std::vector<MatrixRow>> expand_matrix(const Value& matrix) {
  if (!matrix.is(Value::Kind::object)) {
    return input_error(concat("the matrix must be a mapping, but is ", matrix.kind_name()),
                       "fromJSON() turns text into one.");
  }
  STOKER_TRY(check_patterns(matrix, "include"));
  STOKER_TRY(check_patterns(matrix, "exclude"));
  auto dimensions = matrix.members();
  dimensions.erase("include");
  dimensions.erase("exclude");
  STOKER_LET(combinations, product_of(dimensions));
  for (const auto& pattern : matrix["exclude"].items()) {
    STOKER_TRY(exclude(combinations, pattern, dimensions));
  }

  std::vector<MatrixRow> rows;
  for (auto& combination : combinations) rows.push_back(labelled(std::move(combination)));
  const auto originals = rows.size();
  for (const auto& extra : matrix["include"].items()) {
    if (rows.size() > kMostJobs) break;
    bool applied = false;
    for (std::size_t i = 0; i < originals; ++i) {
      if (!applies_to(extra, rows[i].values, dimensions)) continue;
      applied = true;
      for (const auto& [name, value] : extra.members()) {
        if (!dimensions.contains(name)) rows[i].values.set(name, value);
      }
    }
    if (!applied) rows.push_back(labelled(extra.members()));
  }
  if (rows.size() > kMostJobs) return too_many();
  if (rows.empty()) return input_error("the matrix has no jobs", "Give it at least one row.");
  return rows;
}

}  // namespace stoker::workflow
