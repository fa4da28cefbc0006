// join_streams PROGRAM ARGUMENT...
// Becomes PROGRAM, with standard error on standard output. It uses no library, not even C's, so it
// starts in any image, and it passes on every variable as it is, which a shell does not.

#include <asm/errno.h>
#include <asm/unistd.h>

namespace {

constexpr int kLongestPath = 4096;

#if defined(__x86_64__)
asm(".text\n.globl _start\n_start: mov %rsp, %rdi\ncall enter");

long call(long number, long first, long second, long third) {
  asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
  return number;
}
#elif defined(__aarch64__)
asm(".text\n.globl _start\n_start: mov x0, sp\nbl enter");

long call(long number, long first, long second, long third) {
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = first;
  register long x1 asm("x1") = second;
  register long x2 asm("x2") = third;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
}
#endif

long address(const void* pointer) {
  return reinterpret_cast<long>(pointer);
}

int length_before(const char* text, char end) {
  int length = 0;
  while (text[length] != '\0' && text[length] != end) ++length;
  return length;
}

void say(const char* text) {
  call(__NR_write, 1, address(text), length_before(text, '\0'));
}

const char* search_path_in(char** variables) {
  for (; *variables != nullptr; ++variables) {
    const char* text = *variables;
    if (text[0] == 'P' && text[1] == 'A' && text[2] == 'T' && text[3] == 'H' && text[4] == '=')
      return text + 5;
  }
  return "";
}

// Returns only with an error's number.
long become(char** arguments, char** variables) {
  const auto attempt = [&](const char* file) {
    return -call(__NR_execve, address(file), address(arguments), address(variables));
  };
  const char* name = arguments[0];
  const int name_length = length_before(name, '/');
  if (name[name_length] == '/') return attempt(name);

  long outcome = ENOENT;
  for (const char* folder = search_path_in(variables);; ++folder) {
    const int length = length_before(folder, ':');
    if (length > 0 && length + name_length + 2 <= kLongestPath) {
      char file[kLongestPath];
      for (int i = 0; i < length; ++i) file[i] = folder[i];
      file[length] = '/';
      for (int i = 0; i <= name_length; ++i) file[length + 1 + i] = name[i];
      const long error = attempt(file);
      if (error != ENOENT && error != ENOTDIR) outcome = error;
      if (outcome != ENOENT && outcome != EACCES) return outcome;
    }
    folder += length;
    if (*folder == '\0') return outcome;
  }
}

const char* meaning_of(long error) {
  switch (error) {
    case ENOENT: return "it, or its interpreter, is not found in the container\n";
    case EACCES: return "permission denied\n";
    case ENOEXEC: return "exec format error: it lacks a #! line, or is for another processor\n";
    case E2BIG: return "its arguments and variables are too long\n";
    default: return "the system refuses it\n";
  }
}

}  // namespace

// The stack holds the number of arguments, the arguments, a null, and the variables.
extern "C" [[gnu::used]] void enter(long* stack) {
  char** arguments = reinterpret_cast<char**>(stack + 1);
  if (stack[0] < 2) call(__NR_exit, 2, 0, 0);
  call(__NR_dup3, 1, 2, 0);
  const long error = become(arguments + 1, arguments + stack[0] + 1);
  say("Cannot run \"");
  say(arguments[1]);
  say("\": ");
  say(meaning_of(error));
  call(__NR_exit, error == ENOENT ? 127 : 126, 0, 0);
}
