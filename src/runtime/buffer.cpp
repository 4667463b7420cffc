#include <sys/mman.h>

#include <new>

#include <isograd/buffer.hpp>

namespace isograd {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

std::align_val_t alignment(std::size_t bytes) {
  return std::align_val_t{bytes >= huge_page ? huge_page : 64};
}

void* allocate(std::size_t bytes) {
  // Rounding a larger size up to its alignment would wrap around.
  if (bytes > ~std::size_t{0} / 2) {
    throw std::bad_alloc();
  }
  void* memory = ::operator new(bytes, alignment(bytes));
#ifdef MADV_HUGEPAGE
  if (bytes >= huge_page) {
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
#endif
  return memory;
}

}  // namespace

Buffer::Buffer(std::size_t bytes) : memory_(allocate(bytes), Release{bytes}) {}

void Buffer::Release::operator()(void* memory) const {
  ::operator delete(memory, alignment(bytes));
}

}  // namespace isograd
