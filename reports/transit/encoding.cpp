#include "reports/transit/transit.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/files.hpp"
#include "culprit/core/text.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>

namespace culprit::reports {
namespace {

constexpr std::string_view replacement = "\xef\xbf\xbd";

class Converter {
public:
  /// `unit` is how many bytes to skip where the input is invalid.
  Converter(const char *from, size_t unit) : handle_(iconv_open("UTF-8", from)), unit_(unit) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1)
      throw Error("cannot convert from {}: {}; save the report as UTF-8", from, last_error());
  }
  Converter(const Converter &) = delete;
  Converter &operator=(const Converter &) = delete;
  ~Converter() { iconv_close(handle_); }

  /// Converts and consumes `input`, leaving in it only an incomplete last character.
  std::string convert(std::string &input) {
    std::string result;
    std::array<char, 4096> buffer{};
    char *in = input.data();
    size_t left = input.size();
    for (int error = 0; left > 0 && error != EINVAL;) {
      char *out = buffer.data();
      size_t room = buffer.size();
      error = iconv(handle_, &in, &left, &out, &room) == static_cast<size_t>(-1) ? errno : 0;
      result.append(buffer.data(), out);
      if (error == EILSEQ) {
        result += replacement;
        in += unit_;
        left -= unit_;
      }
    }
    input.erase(0, input.size() - left);
    return result;
  }

private:
  iconv_t handle_;
  size_t unit_;
};

class Utf16Decoder : public Stage {
public:
  Utf16Decoder(const char *encoding, StagePtr next)
      : converter_(encoding, 2), next_(std::move(next)) {}
  void write(std::string_view bytes) override {
    next_->write(converter_.convert(pending_.append(bytes)));
  }
  void finish() override { next_->finish(); }

private:
  Converter converter_;
  StagePtr next_;
  std::string pending_;
};

class Sniffer : public Stage {
public:
  Sniffer(size_t count, std::function<StagePtr(std::string_view, StagePtr)> choose, StagePtr next)
      : count_(count), choose_(std::move(choose)), next_(std::move(next)) {}

  void write(std::string_view bytes) override {
    if (!choose_)
      next_->write(bytes);
    else if (head_.append(bytes).size() >= count_)
      decide();
  }
  void finish() override {
    if (choose_)
      decide();
    next_->finish();
  }

private:
  void decide() {
    next_ = std::exchange(choose_, nullptr)(std::string_view(head_).substr(0, count_),
                                            std::move(next_));
    next_->write(std::exchange(head_, {}));
  }

  size_t count_;
  std::function<StagePtr(std::string_view, StagePtr)> choose_;
  StagePtr next_;
  std::string head_;
};

/// Detects UTF-16 by its zero bytes: logs are mostly ASCII, so every other byte is zero. This also
/// works for an excerpt, which has no byte order mark.
const char *utf16_of(std::string_view head) {
  std::array<size_t, 2> zeros{};
  for (size_t i = 0; i < head.size(); ++i)
    zeros.at(i % 2) += head[i] == '\0' ? 1 : 0;
  if (zeros[1] > head.size() / 8 + zeros[0] * 4)
    return "UTF-16LE";
  return zeros[0] > head.size() / 8 + zeros[1] * 4 ? "UTF-16BE" : nullptr;
}

} // namespace

StagePtr sniff(size_t count, std::function<StagePtr(std::string_view, StagePtr)> choose,
               StagePtr next) {
  return std::make_unique<Sniffer>(count, std::move(choose), std::move(next));
}

StagePtr decode(StagePtr next) {
  auto choose = [](std::string_view head, StagePtr rest) -> StagePtr {
    if (const char *encoding = utf16_of(head))
      return std::make_unique<Utf16Decoder>(encoding, std::move(rest));
    return rest;
  };
  return sniff(512, choose, std::move(next));
}

} // namespace culprit::reports
