#include "common/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>

namespace stoker {

struct Gunzip::State {
  z_stream stream{};
  bool ended = false;
  std::array<char, std::size_t{64} * 1024> buffer{};
};

Gunzip::Gunzip() : state_(std::make_unique<State>()) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  if (inflateInit2(&state_->stream, kWithGzipHeader) != Z_OK) throw std::bad_alloc();
}

Gunzip::~Gunzip() {
  inflateEnd(&state_->stream);
}

Result<> Gunzip::feed(std::string_view packed, const Sink& sink) {
  auto& [stream, ended, buffer] = *state_;
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  while (stream.avail_in > 0 || (!ended && stream.avail_out == 0)) {
    if (std::exchange(ended, false)) inflateReset(&stream);  // Another member follows.
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = static_cast<uInt>(buffer.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      return server_error("the gzip data is damaged");
    ended = status == Z_STREAM_END;
    STOKER_TRY(sink({buffer.data(), buffer.size() - stream.avail_out}));
  }
  return success();
}

Result<> Gunzip::finish() const {
  return state_->ended ? success() : server_error("the gzip data is cut short");
}

}  // namespace stoker
