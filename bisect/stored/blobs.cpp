// A blob's file has the digest of its base, or nothing, on a line; and then one zstd frame.
#include "stored/blobs.hpp"

#include "culprit/core/error.hpp"

#include <zstd.h>

#include <bit>
#include <fstream>

namespace culprit::bisect {
namespace {

constexpr int compression_level = 7;
/// Beyond this size, zstd finds matches in a prefix only with its long-distance matcher.
constexpr size_t large_file = size_t{1} << 20U;
constexpr int smallest_window_log = 20;
constexpr int largest_window_log = 31;

std::string compress(std::string_view data, std::string_view prefix) {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  auto set = [&](ZSTD_cParameter name, int value) {
    ZSTD_CCtx_setParameter(context.get(), name, value);
  };
  set(ZSTD_c_compressionLevel, compression_level);
  set(ZSTD_c_checksumFlag, 1);
  set(ZSTD_c_windowLog, std::clamp(static_cast<int>(std::bit_width(data.size() + prefix.size())),
                                   smallest_window_log, largest_window_log));
  if (prefix.size() > large_file)
    set(ZSTD_c_enableLongDistanceMatching, 1);
  ZSTD_CCtx_refPrefix(context.get(), prefix.data(), prefix.size());
  std::string frame(ZSTD_compressBound(data.size()), 0);
  size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), data.data(), data.size());
  if (ZSTD_isError(size) != 0)
    throw Error("cannot compress a file of the build: {}", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::optional<std::string> decompress(std::string_view frame, std::string_view prefix) {
  // zstd's error values are over the limit too.
  unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_input_size)
    return std::nullopt;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_refPrefix(context.get(), prefix.data(), prefix.size());
  std::string data(size, 0);
  if (ZSTD_decompressDCtx(context.get(), data.data(), size, frame.data(), frame.size()) != size)
    return std::nullopt;
  return data;
}

} // namespace

Id Blobs::base_of(const Id &id) const {
  Id base;
  std::getline(std::ifstream(folder_ / id), base);
  return is_digest(base) ? base : Id();
}

Id Blobs::put(std::string_view data, const Id &like) {
  Id id = digest(data);
  if (is_sound(id))
    return id;
  Id base = like.empty() ? Id() : base_of(like);
  if (base.empty())
    base = like;
  std::string file;
  if (std::optional<std::string> prefix = base.empty() ? std::nullopt : read(base, false)) {
    file = base + "\n" + compress(data, *prefix);
    // A file that has drifted this far from its base becomes the base of its later versions.
    if (2 * file.size() > fs::file_size(folder_ / base))
      file.clear();
  }
  replace_file(folder_ / id, file.empty() ? "\n" + compress(data, "") : file);
  sound_.insert(id);
  return id;
}

std::optional<std::string> Blobs::read(const Id &id, bool may_have_base) {
  if (!is_digest(id) || !fs::is_regular_file(folder_ / id))
    return std::nullopt;
  std::string file = read_file(folder_ / id);
  size_t line_end = file.find('\n');
  std::optional<std::string> prefix;
  if (line_end == 0)
    prefix.emplace();
  else if (line_end != std::string::npos && may_have_base)
    prefix = read(file.substr(0, line_end), false);
  return prefix ? decompress(std::string_view(file).substr(line_end + 1), *prefix) : std::nullopt;
}

std::optional<std::string> Blobs::get(const Id &id) {
  std::optional<std::string> data = read(id, true);
  if (data)
    sound_.insert(id);
  else
    sound_.erase(id);
  return data;
}

std::map<Id, Blobs::Size> Blobs::sizes() const {
  std::map<Id, Size> sizes;
  std::error_code absent;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder_, absent))
    sizes[entry.path().filename()] = {base_of(entry.path().filename()), entry.file_size()};
  return sizes;
}

void Blobs::remove(const Id &id) {
  sound_.erase(id);
  fs::remove(folder_ / id);
}

} // namespace culprit::bisect
