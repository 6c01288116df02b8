#pragma once

#include <functional>
#include <utility>

namespace mcn {

// A value that is worked out when it is first read. Copying reads it, so a copy refers to nothing else.
template <typename T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy& other) : value_(*other) {}
  Lazy& operator=(const Lazy& other) {
    if (this == &other) return *this;
    value_ = *other;
    make_ = nullptr;
    return *this;
  }
  ~Lazy() = default;

  void defer(std::function<T()> make) { make_ = std::move(make); }

  const T& operator*() const {
    if (make_) value_ = std::exchange(make_, nullptr)();
    return value_;
  }
  const T* operator->() const { return &**this; }

 private:
  mutable std::function<T()> make_;
  mutable T value_ = {};
};

}  // namespace mcn
