#include "agent/diagnosis/exit_codes.hpp"

#include <algorithm>
#include <array>

#include "common/text/text.hpp"

namespace stoker::diagnosis {
namespace {

struct Meaning {
  std::int64_t code;
  std::string_view text;
};

constexpr std::int64_t kKilled = 137;

// A shell adds 128 to the number of a signal. Windows has status codes.
constexpr auto kMeanings = std::to_array<Meaning>({
    {126, "a program could not be run. It may lack the permission to execute"},
    {127, "a program was not found"},
    {132, "SIGILL: a program used an instruction that this processor lacks"},
    {133, "SIGTRAP: a program ran into a breakpoint"},
    {134, "SIGABRT: a program gave up, often at a failed assertion"},
    {135, "SIGBUS: a program lost memory that it had mapped, as when /dev/shm is full"},
    {136, "SIGFPE: a program divided by zero"},
    {kKilled, "SIGKILL: something killed a program. The usual reason is a lack of memory"},
    {139, "SIGSEGV: a program crashed on a bad memory access"},
    {141, "SIGPIPE: a program wrote to a pipe whose reader, such as head, had gone"},
    {143, "SIGTERM: something told a program to stop"},
    {-1073741819, "0xC0000005: a program crashed on a bad memory access"},
    {-1073741571, "0xC00000FD: a program overflowed its stack"},
    {-1073741515, "0xC0000135: a DLL was not found"},
    {-1073740791, "0xC0000409: a program gave up, or overran a buffer"},
});

}  // namespace

std::string explain_exit_code(std::int64_t code, bool memory_ran_out) {
  if (memory_ran_out && code == kKilled)
    return "Exit code 137 means SIGKILL, and the system killed a program because memory ran out.";
  std::string sentence;
  for (const auto& meaning : kMeanings) {
    if (meaning.code == code) sentence = concat("Exit code ", code, " means ", meaning.text, ".");
  }
  if (!memory_ran_out) return sentence;
  return concat(sentence, sentence.empty() ? "" : " ",
                "The system killed a program while this job ran, because memory ran out.");
}

}  // namespace stoker::diagnosis
