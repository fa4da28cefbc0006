#include "agent/fetch/cache/notes.hpp"

namespace stoker::fetch {
namespace {

constexpr std::size_t kLargestAnswer = std::size_t{16} * 1024 * 1024;

// It blocks, but only for a small file. Gives the old answer in place of the new.
Task<Result<>> swap_answer(Path file, std::string& answer) {
  const auto held = platform::read_file(file, kLargestAnswer);
  const auto newer = std::exchange(answer, held ? *held : "");
  if (newer.empty() || newer == answer) co_return success();
  co_return platform::replace_private_file(file, newer, platform::Durability::cached);
}

Task<std::string> visit_note(Cache& cache, std::string question, std::string answer,
                             StopToken& stop) {
  const Cache::Key key{"notes", Cache::name_for("note", question)};
  const Cache::Fill work = [&](const Path& folder) {
    return swap_answer(folder / "answer", answer);
  };
  const auto visited = co_await cache.update(key, stop, work);
  if (!visited) answer.clear();
  co_return answer;
}

}  // namespace

Task<> remember(Cache& cache, std::string question, std::string answer, StopToken& stop) {
  co_await visit_note(cache, std::move(question), std::move(answer), stop);
}

Task<std::string> recall(Cache& cache, std::string question, StopToken& stop) {
  return visit_note(cache, std::move(question), "", stop);
}

Error not_kept(std::string_view what) {
  return input_error(concat("the run is offline, and no earlier run has kept ", what),
                     "Run once without --offline.");
}

}  // namespace stoker::fetch
