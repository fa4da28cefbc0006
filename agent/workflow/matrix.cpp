#include "agent/workflow/matrix.hpp"

#include <algorithm>

#include "agent/expression/comparison.hpp"
#include "common/text/suggestion.hpp"

namespace stoker::workflow {
namespace {

constexpr std::size_t kMostJobs = 256;
// Exclusions can bring a larger product back under the limit, but each must be tried on each.
constexpr std::size_t kMostCombinations = 65'536;
constexpr std::size_t kMostExclusionTests = 4'000'000;
// Each row has its own copy of a text.
constexpr std::size_t kMostTextInRows = std::size_t{10} * 1024 * 1024;
// In bytes: more than the longest name that is shown.
constexpr std::size_t kLongestLabel = 400;

Error too_many() {
  return input_error(concat("the matrix has more than ", kMostJobs, " jobs"), "Split the job.");
}

Error without_values(std::string_view name) {
  return input_error(concat("the matrix has no values for \"", name, '"'),
                     "Give it a list of at least one.");
}

// Only the values that a pattern gives are compared, so a list matches any that starts with it.
bool matches(const Value& pattern, const Value& value) {
  if (pattern.is_primitive()) return expression::equal(pattern, value);
  const auto& items = value.items();
  std::size_t index = 0;
  for (const auto& wanted : pattern.items()) {
    if (!matches(wanted, index < items.size() ? items[index] : Value())) return false;
    ++index;
  }
  return std::ranges::all_of(pattern.members(), [&](const auto& member) {
    return matches(member.second, value[member.first]);
  });
}

void add_to_label(const Value& value, std::string& label) {
  if (label.size() > kLongestLabel) return;
  if (const auto word = value.is_primitive() ? value.to_string() : ""; !word.empty())
    label += concat(label.empty() ? "" : ", ", word);
  for (const auto& item : value.items()) add_to_label(item, label);
  for (const auto& [key, member] : value.members()) add_to_label(member, label);
}

MatrixRow labelled(Object values) {
  std::string label;
  for (const auto& [key, value] : values) add_to_label(value, label);
  return {std::move(values), std::move(label)};
}

std::size_t text_in(const Object& row) {
  std::size_t size = 0;
  for (const auto& [key, value] : row) size += key.size() + value.to_string().size();
  return size;
}

Result<> check_patterns(const Value& matrix, std::string_view key) {
  const auto& patterns = matrix[key];
  const auto is_filled = [](const Value& item) { return !item.members().empty(); };
  if (patterns.is(Value::Kind::null) ||
      (patterns.is(Value::Kind::array) && std::ranges::all_of(patterns.items(), is_filled))) {
    return success();
  }
  return input_error(concat("the matrix's \"", key, "\" must be a list of mappings, none empty"),
                     "Give each item at least one \"name: value\".");
}

// Knows its combinations by number, so that it can count its rows without making one.
class Matrix {
 public:
  static Result<Matrix> read(const Value& written) {
    if (!written.is(Value::Kind::object)) {
      return input_error(concat("the matrix must be a mapping, but is ", written.kind_name()),
                         "fromJSON() turns text into one.");
    }
    STOKER_TRY(check_patterns(written, "include"));
    STOKER_TRY(check_patterns(written, "exclude"));
    Matrix matrix;
    matrix.included_ = written["include"].items();
    STOKER_LET(product, matrix.read_dimensions(written.members()));
    if (product == 0 && matrix.included_.empty())
      return input_error("the matrix has no jobs", "Give it at least one row.");
    STOKER_TRY(matrix.choose(product, written["exclude"].items()));
    for (const auto& extra : matrix.included_) {
      const auto takes_it = [&](std::size_t number) { return matrix.applies_to(extra, number); };
      if (std::ranges::none_of(matrix.chosen_, takes_it)) matrix.added_.push_back(extra);
      if (matrix.size() > kMostJobs) return too_many();
    }
    return matrix;
  }

  [[nodiscard]] std::size_t size() const { return chosen_.size() + added_.size(); }

  [[nodiscard]] Result<std::vector<MatrixRow>> rows() const {
    std::vector<MatrixRow> all;
    std::size_t text = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      all.push_back(i < chosen_.size() ? combination(chosen_[i])
                                       : added_row(added_[i - chosen_.size()]));
      text += text_in(all.back().values);
      if (text > kMostTextInRows)
        return input_error("the matrix's rows hold more than 10 MiB",
                           "Pass large values in a file.");
    }
    return all;
  }

 private:
  struct Dimension {
    Value values;
    std::size_t before = 1;  // The product of the sizes of those before it.
  };

  Result<std::size_t> read_dimensions(const Object& written) {
    for (const auto& [name, values] : written) {
      if (equals_ignoring_case(name, "include") || equals_ignoring_case(name, "exclude")) continue;
      if (values.items().empty()) return without_values(name);
      dimensions_.set(name, {values, product_});
      product_ *= values.items().size();
      if (product_ > kMostCombinations) return too_many();
    }
    return dimensions_.empty() ? std::size_t{0} : product_;
  }

  Result<> choose(std::size_t product, const Array& excluded) {
    for (const auto& pattern : excluded) {
      for (const auto& [name, value] : pattern.members()) {
        if (dimensions_.contains(name)) continue;
        return input_error(concat("\"exclude\" names \"", name, "\", which is not in the matrix"),
                           suggest(name, dimensions_.keys()));
      }
    }
    if (product * excluded.size() > kMostExclusionTests)
      return input_error("the matrix has too much to exclude", "List its rows under \"include\".");
    for (std::size_t number = 0; number < product; ++number) {
      const auto excludes_it = [&](const Value& pattern) { return applies_to(pattern, number); };
      if (std::ranges::none_of(excluded, excludes_it)) chosen_.push_back(number);
      if (chosen_.size() > kMostJobs) return too_many();
    }
    return success();
  }

  // The last dimension changes fastest.
  [[nodiscard]] const Value& value_in(const Dimension& dimension, std::size_t number) const {
    const auto& values = dimension.values.items();
    return values[number / (product_ / dimension.before / values.size()) % values.size()];
  }

  // Keys that are not dimensions do not count.
  [[nodiscard]] bool applies_to(const Value& pattern, std::size_t number) const {
    return std::ranges::all_of(pattern.members(), [&](const auto& member) {
      const auto* dimension = dimensions_.find(member.first);
      return dimension == nullptr || matches(member.second, value_in(*dimension, number));
    });
  }

  [[nodiscard]] MatrixRow combination(std::size_t number) const {
    Object values;
    for (const auto& [name, dimension] : dimensions_) values.set(name, value_in(dimension, number));
    auto row = labelled(std::move(values));
    for (const auto& extra : included_) {
      if (!applies_to(extra, number)) continue;
      for (const auto& [name, value] : extra.members()) {
        if (!dimensions_.contains(name)) row.values.set(name, value);
      }
    }
    return row;
  }

  // The keys that are dimensions come first.
  [[nodiscard]] MatrixRow added_row(const Value& extra) const {
    Object values;
    for (const auto& [name, value] : extra.members()) {
      if (dimensions_.contains(name)) values.set(name, value);
    }
    values.set_all(extra.members());
    return labelled(std::move(values));
  }

  OrderedMap<Dimension> dimensions_;
  std::size_t product_ = 1;
  Array included_;
  std::vector<std::size_t> chosen_;  // The combinations that are not excluded.
  Array added_;                      // What `include` has that applies to none of those.
};

bool is_constant(const Template& node) {
  return node.kind != Template::Kind::expression && node.kind != Template::Kind::insert &&
         std::ranges::all_of(node.children, is_constant);
}

// The fewest rows that its dimensions can give, up to one more than the limit. An item that is
// computed may be a list, which is spliced in, and that list may be empty.
Result<std::size_t> least_product_of(const Template& matrix) {
  std::size_t product = 1;
  for (const auto& [name, values] : matrix.entries()) {
    if (name.text() == "include" || name.text() == "exclude") continue;
    if (values.kind == Template::Kind::sequence && values.children.empty())
      return without_values(name.text()).at(values.position);
    const auto written = std::ranges::count_if(values.children, [](const Template& item) {
      return item.kind != Template::Kind::expression;
    });
    if (values.kind == Template::Kind::sequence && written > 0)
      product = std::min(product * static_cast<std::size_t>(written), kMostJobs + 1);
  }
  return product;
}

}  // namespace

std::string label_of(const Value& value) {
  std::string label;
  add_to_label(value, label);
  return label;
}

Error too_many_jobs_in_run() {
  return input_error(concat("the run has more than ", kMostJobsInRun, " jobs"),
                     "Make its matrices smaller, or split the workflow.");
}

Result<std::size_t> count_written_matrix(const Template& matrix) {
  constexpr std::size_t kOne = 1;
  if (!matrix) return kOne;
  if (is_constant(matrix)) {
    STOKER_LET(value, matrix.evaluate({}));
    const auto read = Matrix::read(value);
    if (!read) return read.error().at(matrix.position);
    return std::max(read->size(), kOne);
  }
  STOKER_LET(product, least_product_of(matrix));
  if (matrix["exclude"]) return kOne;
  if (product > kMostJobs) return too_many().at(matrix.position);
  return product;
}

Result<std::vector<MatrixRow>> expand_matrix(const Value& matrix) {
  STOKER_LET(read, Matrix::read(matrix));
  return read.rows();
}

}  // namespace stoker::workflow
