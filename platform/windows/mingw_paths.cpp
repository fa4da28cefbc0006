// Before g++ 12.3, Path writes its narrow strings as UTF-8 but reads them in the C locale (GCC bug
// 95048), and MinGW's C runtime has no UTF-8 locale. So the linker is told to put this in the place
// of codecvt<wchar_t, char>::do_in, which nothing else of ours uses.
#include <algorithm>
#include <locale>

#include "platform/windows/win32.hpp"

extern "C" std::codecvt_base::result stoker_read_utf8(const void* /*facet*/,
                                                      std::mbstate_t& /*state*/, const char* from,
                                                      const char* from_end, const char*& from_next,
                                                      wchar_t* to, const wchar_t* to_end,
                                                      wchar_t*& to_next) asm(STOKER_WRAPPER);

std::codecvt_base::result stoker_read_utf8(const void* /*facet*/, std::mbstate_t& /*state*/,
                                           const char* from, const char* from_end,
                                           const char*& from_next, wchar_t* to,
                                           const wchar_t* to_end, wchar_t*& to_next) {
  const auto wide = stoker::platform::widen({from, from_end});
  const bool fits = std::ssize(wide) <= to_end - to;
  from_next = fits ? from_end : from;
  to_next = fits ? std::ranges::copy(wide, to).out : to;
  return fits ? std::codecvt_base::ok : std::codecvt_base::partial;
}
