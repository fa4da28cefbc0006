#pragma once

#include <boost/system/result.hpp>

#include "common/error.hpp"

namespace stoker {

// Expected failure is a value. Exceptions mean bugs.
template <class T = void>
using Result = boost::system::result<T, Error>;

inline Result<> success() {
  return {};
}

}  // namespace stoker

// STOKER_TRY(f()) passes a failure up. STOKER_LET(x, f()) does the same, or names the value `x`.
// Coroutines use the CO forms.
#define STOKER_TRY(...) STOKER_DETAIL_TRY(return, __VA_ARGS__)
#define STOKER_CO_TRY(...) STOKER_DETAIL_TRY(co_return, __VA_ARGS__)
#define STOKER_LET(name, ...) STOKER_DETAIL_LET(return, name, __VA_ARGS__)
#define STOKER_CO_LET(name, ...) STOKER_DETAIL_LET(co_return, name, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a declared name.
#define STOKER_DETAIL_TRY(leave, ...) \
  do {                                \
    const auto tried = (__VA_ARGS__); \
    if (!tried) leave tried.error();  \
  } while (false)

#define STOKER_DETAIL_LET(leave, name, ...)        \
  auto name##_result = (__VA_ARGS__);              \
  if (!name##_result) leave name##_result.error(); \
  auto& name = *name##_result
// NOLINTEND(bugprone-macro-parentheses)
