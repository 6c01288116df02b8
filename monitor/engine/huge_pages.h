#pragma once

#include <sys/mman.h>

#include <memory_resource>
#include <new>

namespace mcn {

// With a million processes, translating an address takes longer than checking an event. So large blocks ask
// for huge pages.
class HugePages final : public std::pmr::memory_resource {
  static constexpr size_t kPageBytes = size_t{2} << 20U;

  static std::align_val_t alignment_for(size_t bytes, size_t least) {
    return std::align_val_t{bytes >= kPageBytes ? kPageBytes : least};
  }
  void* do_allocate(size_t bytes, size_t alignment) override {
    void* block = ::operator new(bytes, alignment_for(bytes, alignment));
    if (bytes >= kPageBytes) madvise(block, bytes, MADV_HUGEPAGE);
    return block;
  }
  void do_deallocate(void* block, size_t bytes, size_t alignment) override {
    ::operator delete(block, alignment_for(bytes, alignment));
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace mcn
