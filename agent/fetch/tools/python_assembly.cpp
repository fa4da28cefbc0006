#include "agent/fetch/tools/python_assembly.hpp"

#include "agent/fetch/folders.hpp"

namespace stoker::fetch {
namespace {

// Only the interpreter knows where its parts are, so the work is done by scripts.
#include "python_scripts.inc"

Task<Result<>> assemble_in(const Context& context, const Path& interpreter, const Path& additions,
                           Path folder) {
  const Python python{.prefix = folder / "prefix"};
  STOKER_CO_TRY(platform::write_file(folder / "assemble.py", kAssembleScript));
  STOKER_CO_TRY(platform::write_file(folder / "pip_programs.py", kPipProgramsScript));
  Invocation assemble{
      interpreter.string(),
      {"-I", (folder / "assemble.py").string(), python.prefix.string(), additions.string()},
      context.temp,
      {},
      Echo::nothing};
  if (!additions.empty()) assemble.environment.set("LD_LIBRARY_PATH", (additions / "lib").string());
  STOKER_CO_TRY(co_await context.runner.run(std::move(assemble)));
  co_return co_await write_pip_programs(context, python);
}

}  // namespace

Task<Result<Path>> assemble_python(const Context& context, const Path& interpreter,
                                   const Path& additions) {
  // Headers may be installed later than the interpreter.
  const auto include = platform::resolve(interpreter).parent_path().parent_path() / "include";
  auto inputs = concat(kAssembleScript, stamp_of(interpreter));
  for (const auto& folder : folders_in(include)) {
    if (folder.filename().string().starts_with("python")) inputs += stamp_of(folder / "Python.h");
  }
  if (!additions.empty()) {
    inputs += stamp_of(Python{.prefix = additions}.scripts());
    for (const auto& library : folders_in(additions / "lib"))
      inputs += stamp_of(library / "site-packages");
  }
  const Cache::Key key{"python", Cache::name_for("prefix", inputs)};
  const Cache::Fill fill = [&](const Path& folder) {
    return assemble_in(context, interpreter, additions, folder);
  };
  const auto folder = co_await context.cache.obtain(key, context.stop, fill);
  if (folder) co_return *folder / "prefix";
  co_return folder.error().during(concat("Cannot make a prefix from ", interpreter.string()));
}

Task<Result<>> write_pip_programs(const Context& context, const Python& python) {
  Invocation script{python.interpreter().string(),
                    {"-I", "-c", std::string(kPipProgramsScript)},
                    context.temp,
                    {{"LD_LIBRARY_PATH", (python.prefix / "lib").string()}},
                    Echo::nothing};
  STOKER_CO_TRY(co_await context.runner.run(std::move(script)));
  co_return success();
}

}  // namespace stoker::fetch
