#pragma once

#include <atomic>
#include <cstdint>

namespace culprit::web {

/// A budget, such as of memory, that all connections share. Only one thread may take from it.
class Allowance {
public:
  explicit Allowance(std::uint64_t most) : most_(most) {}

  /// One connection's part, given back when it ends.
  class Share {
  public:
    explicit Share(Allowance &whole) : whole_(whole) {}
    Share(const Share &) = delete;
    Share &operator=(const Share &) = delete;
    ~Share() { whole_.used_ -= size_; }

    /// Returns false if the budget has too little left. A sole user may exceed the budget, because
    /// its request could otherwise never succeed.
    bool grow_to(std::uint64_t size) {
      if (size <= size_)
        return true;
      if (std::uint64_t others = whole_.used_ - size_; others > 0 && others + size > whole_.most_)
        return false;
      whole_.used_ += size - size_;
      size_ = size;
      return true;
    }

  private:
    Allowance &whole_;
    std::uint64_t size_ = 0;
  };

private:
  std::uint64_t most_;
  std::atomic<std::uint64_t> used_ = 0;
};

} // namespace culprit::web
