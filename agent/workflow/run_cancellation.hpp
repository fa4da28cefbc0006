#pragma once

namespace stoker::workflow {

// A queue cancels a whole run by recording a released claim with this key, whose `cancellation`
// says why, and starting a new planner. No job's or workflow's key has brackets like these.
inline constexpr auto kWholeRun = "(run)";

}  // namespace stoker::workflow
