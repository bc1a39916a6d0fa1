#include "reports/limits.hpp"
#include "reports/transit/transit.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/interrupt.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

namespace culprit::reports {
namespace {

constexpr std::string_view magic = "\x1f\x8b";

class Inflater : public Stage {
public:
  Inflater(StagePtr next, std::shared_ptr<std::uint64_t> packed, bool outermost)
      : next_(std::move(next)), packed_(std::move(packed)), outermost_(outermost) {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK)
      throw std::bad_alloc();
  }
  Inflater(const Inflater &) = delete;
  Inflater &operator=(const Inflater &) = delete;
  ~Inflater() override { inflateEnd(&stream_); }

  void write(std::string_view bytes) override {
    if (outermost_)
      *packed_ += bytes.size();
    stream_.next_in = reinterpret_cast<const Bytef *>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    while (expand()) {
    }
  }

  // A stream that ends early is not an error: it is treated as a truncated log.
  void finish() override { next_->finish(); }

private:
  /// Fills the buffer once, and returns whether there may be more.
  bool expand() {
    // Some archivers pad the last member with zeros.
    for (; between_members_ && stream_.avail_in > 0 && *stream_.next_in == 0; --stream_.avail_in)
      ++stream_.next_in;
    if (between_members_ && stream_.avail_in == 0)
      return false;
    stream_.next_out = reinterpret_cast<Bytef *>(buffer_.data());
    stream_.avail_out = static_cast<uInt>(buffer_.size());
    int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      throw Error("the report's gzip data is damaged ({}); download it again, or unpack it first",
                  stream_.msg != nullptr ? stream_.msg : "no reason given");
    size_t count = buffer_.size() - stream_.avail_out;
    check_size(count);
    next_->write({buffer_.data(), count});
    between_members_ = status == Z_STREAM_END;
    if (between_members_)
      inflateReset(&stream_);
    return stream_.avail_in > 0 || stream_.avail_out == 0;
  }

  void check_size(size_t count) {
    throw_if_interrupted();
    expanded_ += count;
    if (expanded_ > limits::size)
      throw Error("the report expands to more than the limit of {} GiB; unpack it and cut it down",
                  limits::size >> 30U);
    if (expanded_ > limits::gzip_allowance && expanded_ > *packed_ * limits::gzip_ratio)
      throw Error("the report's gzip data expands past the limit of {} times its size; if it is a "
                  "real log, unpack it first",
                  limits::gzip_ratio);
  }

  StagePtr next_;
  std::shared_ptr<std::uint64_t> packed_; ///< bytes of the file so far, shared by all layers
  bool outermost_;
  z_stream stream_{};
  std::array<char, 65536> buffer_{};
  std::uint64_t expanded_ = 0;
  bool between_members_ = false;
};

StagePtr layer(int depth, const std::shared_ptr<std::uint64_t> &packed, StagePtr next) {
  auto choose = [=](std::string_view head, StagePtr rest) -> StagePtr {
    if (!head.starts_with(magic))
      return rest;
    if (depth == limits::gzip_layers)
      throw Error("the report is nested in more than the limit of {} layers of gzip; unpack it "
                  "first",
                  limits::gzip_layers);
    return std::make_unique<Inflater>(layer(depth + 1, packed, std::move(rest)), packed,
                                      depth == 0);
  };
  return sniff(magic.size(), choose, std::move(next));
}

} // namespace

StagePtr gunzip(StagePtr next) {
  return layer(0, std::make_shared<std::uint64_t>(), std::move(next));
}

} // namespace culprit::reports
