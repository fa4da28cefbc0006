#include "platform/processors.hpp"

#include <sched.h>

#include "platform/linux/proc_table.hpp"

namespace stoker::platform {

// The caller moves, since the other might fork while it is confined, and pass that on.
void make_way_for(std::int64_t pid) {
  const auto other = status_of(pid);
  cpu_set_t allowed;
  if (!other || other->processor != ::sched_getcpu() ||
      ::sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  auto elsewhere = allowed;
  CPU_CLR(static_cast<std::size_t>(other->processor), &elsewhere);
  if (::sched_setaffinity(0, sizeof elsewhere, &elsewhere) == 0)
    ::sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace stoker::platform
