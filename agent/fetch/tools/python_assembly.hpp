#pragma once

#include "agent/fetch/tools/python.hpp"

namespace stoker::fetch {

// A distribution's Python is spread over /usr, and conda's shares its prefix with an openssl and a
// libstdc++ that must not shadow the system's. This gathers the one that `interpreter` belongs to
// into a prefix like GitHub's, with no packages but pip and, before 3.12, setuptools. The files of
// the folder `additions`, if one is named, are laid over that. The prefix is in the cache, and only
// to be read. It links to the compiled libraries of the original, which must stay.
Task<Result<Path>> assemble_python(const Context& context, const Path& interpreter,
                                   const Path& additions);

// pip, pip3 and pip3.N as pip itself would install them, if this Python has pip.
Task<Result<>> write_pip_programs(const Context& context, const Python& python);

}  // namespace stoker::fetch
